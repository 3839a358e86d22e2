install_man('symcc-mpid.1')

# `ninja -C build reference` brings these three in step with the settings table.
run_target(
  'reference',
  command: [settings_reference, files('settings.md', 'symcc-mpid.1', '../config/settings.env')],
)
