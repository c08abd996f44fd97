"""The command line. Commands import the core only when they run, so that help is instant."""
