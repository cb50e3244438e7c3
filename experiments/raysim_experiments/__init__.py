"""The presets of `raysim run`, one TOML file each."""
