install_man('symcc-mpid.1')

# `ninja -C build reference` brings these in step with the tables of settings, guarantees and applications.
run_target(
  'reference',
  command: [
    settings_reference,
    files('settings.md', 'symcc-mpid.1', '../config/settings.env', 'guarantees.md', 'applications.md'),
    files('../config/completion.bash'),
  ],
)
