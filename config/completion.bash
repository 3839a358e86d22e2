# shellcheck shell=bash
# Completion of symcc-mpid for bash. In zsh, run `autoload bashcompinit && bashcompinit` first.

_symcc_mpid() {
  # BEGIN completion-reference: `ninja -C build reference` writes this part.
  local -A flags=(
    [watch]='--output-dir --locks --require --guarantee-timeout --probe-timeout --local-probe-timeout --max-contenders --no-probe --rehearse --for --trust-witness --interval --jitter --epoch --generations --scratch --metrics --log-level --wall-timeout --shutdown-grace --workers-per-master --lease-ttl'
    [check]='--output-dir --locks --require --guarantee-timeout --probe-timeout --local-probe-timeout --max-contenders --no-probe --rehearse --for --trust-witness --interval --jitter --epoch --generations --scratch --metrics --log-level --wall-timeout --shutdown-grace --workers-per-master --lease-ttl'
    [audit]='--output-dir --locks --require --guarantee-timeout --probe-timeout --local-probe-timeout --max-contenders --no-probe --rehearse --for --log-level --wall-timeout --shutdown-grace --workers-per-master --lease-ttl --json'
    [run]='--output-dir --locks --require --guarantee-timeout --probe-timeout --local-probe-timeout --max-contenders --no-probe --rehearse --interval --jitter --epoch --generations --scratch --metrics --log-level --wall-timeout --shutdown-grace --workers-per-master --lease-ttl --input-dir --extension --failed-dir --timeout --max-idle --max-runs --max-corpus --memory-limit --no-solver-map --coverage-target --solve-cap --replay-timeout --afl-sync'
    [guard]='--output-dir --locks --require --guarantee-timeout --probe-timeout --local-probe-timeout --max-contenders --no-probe --rehearse --for --trust-witness --interval --jitter --epoch --generations --scratch --metrics --log-level --wall-timeout --shutdown-grace --workers-per-master --lease-ttl --launcher --stop-signal --on-failure'
    [witness]='--output-dir --log-level'
    [status]='--all --follow --prometheus --json'
    [schedule]='--interval --jitter --epoch --generations --cohort --cohort-prefix --bucket --json'
  )
  local switches='--all --follow --json --no-probe --no-solver-map --prometheus'
  local applications='sqlite sqlite-wal hdf5 filelock lock-file git append-log mpi-io'
  local guarantees='cross-host fresh-data byte-ranges shared-locks close-to-open exclusive-create atomic-rename locked-append atomic-append disjoint-writes shared-mmap'
  # END completion-reference
  local typed=${COMP_WORDS[COMP_CWORD]} flag=${COMP_WORDS[COMP_CWORD - 1]} verb=watch word choices=
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $word != -- ]] || return 0 # The rest is another program's.
  done
  if ((COMP_CWORD > 1)) && [[ " ${!flags[*]} " == *" ${COMP_WORDS[1]} "* ]]; then verb=${COMP_WORDS[1]}; fi
  # The shell splits --flag=value into three words.
  if [[ $typed == = ]]; then typed=; elif [[ $flag == = ]]; then flag=${COMP_WORDS[COMP_CWORD - 2]}; fi

  case $flag in
    --for) choices=$applications ;;
    --require) choices=$guarantees ;;
    --locks) choices='flock posix ofd' ;;
    --on-failure) choices='stop warn' ;;
    --log-level) choices='trace debug info warn error critical off' ;;
    *)
      if [[ $flag == --* && " $switches " != *" $flag "* ]]; then
        return 0
      elif [[ $typed == -* ]]; then
        choices="${flags[$verb]} --help"
        ((COMP_CWORD > 1)) || choices+=' --version'
      elif ((COMP_CWORD == 1)); then
        choices=${!flags[*]}
      fi
      ;;
  esac
  local last=${typed##*,}
  COMPREPLY=()
  for word in $choices; do
    if [[ $word == "$last"* ]]; then COMPREPLY+=("${typed%"$last"}$word"); fi
  done
}

# Where there is no choice, the shell completes the name of a file.
complete -o default -F _symcc_mpid symcc-mpid
