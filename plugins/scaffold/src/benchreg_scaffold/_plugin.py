"""The plugin's hook."""

from benchreg import Command, hookimpl


@hookimpl
def provide_commands() -> list[Command]:
    example = Command(
        "example",
        "Copy the example files of a guide into a new folder.",
        "benchreg_scaffold._command:example_command",
        group="Find a suite",
        python=["benchreg_scaffold:copy_example", "benchreg_scaffold:example_names"],
    )
    new_plugin = Command(
        "new-plugin",
        "Write a new plugin that installs and passes its tests.",
        "benchreg_scaffold._command:command",
        group="Extend benchreg",
        python=["benchreg_scaffold:new_plugin"],
    )
    return [example, new_plugin]
