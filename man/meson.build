scdoc = find_program('scdoc', native: true, required: false)

# gnntrain(5) is written by the program itself, which a cross build cannot run.
if not scdoc.found() or meson.is_cross_build()
  subdir_done()
endif

reference_source = custom_target(
  command: [program, 'schema', '--man'],
  output: 'gnntrain.5.scd',
  capture: true,
)

foreach section, source : {'1': files('gnntrain.1.scd'), '5': reference_source}
  runnables += custom_target(
    command: scdoc,
    input: source,
    output: 'gnntrain.' + section,
    feed: true,
    capture: true,
    install: true,
    install_dir: man_folder / ('man' + section),
    install_tag: 'man',
  )
endforeach
