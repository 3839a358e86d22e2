data = get_option('datadir') / meson.project_name()
install_data(
  'symcc-audit-v1.schema.json',
  'symcc-campaign-v1.schema.json',
  'symcc-cluster-lock-renewal-metrics-v2.schema.json',
  'symcc-finding-v1.schema.json',
  'symcc-guarantees-v1.schema.json',
  'symcc-guidance-v1.schema.json',
  'symcc-progress-v1.schema.json',
  'symcc-qualification-v1.schema.json',
  'symcc-recap-v1.schema.json',
  'symcc-verdict-v1.schema.json',
  'symcc-witness-v1.schema.json',
  install_dir: data / 'schemas',
)
install_data(
  'prometheus-alerts.yml',
  'settings.env',
  'slurm-array.sbatch',
  'slurm-campaign.sbatch',
  'slurm-check.sbatch',
  'slurm-guard.sbatch',
  'slurm-hybrid.sbatch',
  'slurm-prolog.sh',
  'symcc-mpid-watch@.service',
  'symcc-mpid-witness@.service',
  install_dir: data / 'examples',
)
install_data('completion.bash', rename: meson.project_name(), install_dir: get_option('datadir') / 'bash-completion/completions')
install_data('modulefile', rename: meson.project_version(), install_dir: get_option('datadir') / 'modulefiles' / meson.project_name())
