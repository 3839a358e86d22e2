#!/bin/bash
# Drains a node whose locks do not exclude those of a witness, before a job starts there. In slurm.conf:
#
#     Prolog=/etc/slurm/slurm-prolog.sh
#
# Slurm drains the node and requeues the job if this fails. For a node health check, call it the same way.
# Slurm passes no arguments and no PATH, so the settings are in /etc/slurm/symcc-mpid.conf, as shell:
#
#     folders=(/shared/scratch /shared/projects)
#     flags=(--locks posix)                        # optional
#     program=/opt/symcc-mpid/bin/symcc-mpid       # optional
#
# Run it by hand on a sound node first, and see that it logs nothing. A witness with local locks would drain
# every node, and so would a kind of lock that the file system never shares. Root must be able to write to each
# folder; where it is squashed, name one that everyone can write to, and add --trust-witness to the flags.
export PATH=/usr/local/bin:/usr/bin:/bin
folders=() flags=() program=symcc-mpid
# shellcheck source=/dev/null
. /etc/slurm/symcc-mpid.conf || exit

for folder in "${folders[@]}"; do
  output=$("$program" check "$folder" "${flags[@]}" 2>&1) && continue
  grep -E 'cause:|cure:' <<<"$output" | logger -t symcc-mpid
  # A missing witness or a slow server would fail on every node, and must not drain the whole cluster.
  [[ $output != *'"category":"not_excluded"'* ]] || exit 1
done
exit 0
