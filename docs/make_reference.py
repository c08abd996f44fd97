"""Print reference.md from the commands and the settings. Run it with `make reference`."""

from pathlib import Path

import typer.main

from heatward.cli.app import app
from heatward.cli.options import READING_OPTIONS
from heatward.service.settings import Broker, Recipient, Settings, SiteSettings

TABLES = {
    "Top level": Settings,
    "`[[site]]`": SiteSettings,
    "`[[recipient]]`": Recipient,
    "`[mqtt]`": Broker,
}


def table(titles, rows):
    lines = [titles, ["---"] * len(titles), *rows]
    return "\n".join(
        "| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines
    )


def shown(default):
    if default in (None, [], {}, ()) or default is False:
        return ""
    return f"`{default if isinstance(default, Path) else getattr(default, 'value', default)}`"


def option_rows(parameters):
    rows = []
    for own in parameters:
        names = ", ".join(own.opts + own.secondary_opts) if own.param_type_name == "option" else ""
        usage = f"{names} {own.metavar or ''}".strip()
        rows.append(
            [f"`{usage}`", "required" if own.required else shown(own.default), own.help or ""]
        )
    return rows


def commands(group, path):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def reference():
    parts = ["# Reference", "Generated from the code by `make reference`.", "## Commands"]
    titles, reading = ["Option", "Default", "Meaning"], []
    for name, command in commands(typer.main.get_command(app), "heatward"):
        own = list(command.params)
        parts += [f"### `{name}`", " ".join(command.help.split())]
        if READING_OPTIONS.keys() <= {parameter.name for parameter in own}:
            reading = [parameter for parameter in own if parameter.name in READING_OPTIONS]
            own = [parameter for parameter in own if parameter not in reading]
            parts[-1] += (
                " It also takes the [options for reading files](#options-for-reading-files)."
            )
        parts.append(table(titles, option_rows(own)))
    parts += [
        "### Options for reading files",
        table(titles, option_rows(reading)),
        "## Settings of the service",
    ]
    for name, model in TABLES.items():
        rows = [
            [
                f"`{key}`",
                "required" if field.is_required() else shown(field.default),
                field.description,
            ]
            for key, field in model.model_fields.items()
            if field.description
        ]
        parts += [f"### {name}", table(["Setting", "Default", "Meaning"], rows)]
    return "\n\n".join(parts)


if __name__ == "__main__":
    print(reference())
