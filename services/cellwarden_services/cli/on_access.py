"""`token` and `password`. They work on the records, so they need no login and no running API."""

import json
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from cellwarden.errors import InputError
from cellwarden_services.cli import listings
from cellwarden_services.cli.facility import HomeFolder, open_records
from cellwarden_services.cli.options import Json

if TYPE_CHECKING:
    from cellwarden.platform import rest


def register(app: typer.Typer) -> None:
    tokens = typer.Typer()
    tokens.callback(invoke_without_command=True)(token)
    tokens.command("list")(_list)
    tokens.command()(revoke)
    app.add_typer(tokens, name="token")
    app.command()(password)


def token(
    context: typer.Context,
    home: HomeFolder = None,
    project: Annotated[str | None, typer.Option(help="Open only this project.")] = None,
    role: Annotated[
        Literal["viewer", "operator", "admin"] | None,
        typer.Option(help="Its role in that project.", show_default="operator"),
    ] = None,
    name: Annotated[str, typer.Option(help="What the audit trail calls it.")] = "command line",
    as_json: Json = False,
) -> None:
    """Make an API token. It is shown once."""
    if context.invoked_subcommand:
        if home or project or role or as_json:
            raise typer.BadParameter(f"put the options after {context.invoked_subcommand}")
        return
    from cellwarden.platform import rest
    from cellwarden_services.api.records import audit, projects, tokens

    if role and project is None:
        raise typer.BadParameter("a role needs a --project", param_hint="--role")
    with open_records(home) as database:
        wanted, project_id = rest.NewToken(name=name, role=role or "operator"), None
        if project is not None:
            named = rest.NewProject(name=project).name
            project_id = projects.find_or_create(database, audit.COMMAND_LINE, named).id
        made = tokens.issue(database, project_id, audit.COMMAND_LINE, wanted)
    print(made.model_dump_json() if as_json else made.token)


def _list(home: HomeFolder = None, as_json: Json = False) -> None:
    """List the facility's tokens."""
    from cellwarden_services.api.records import projects, tokens

    with open_records(home) as database:
        names = {p.id: p.name for p in projects.of(database, projects.Caller("", owner=True))}

        def cells(token: rest.Token) -> list[object]:
            opens = f"{token.role} of {names[token.project_id]}" if token.project_id else "owner"
            return [token.id, token.name, opens, token.created_at, token.revoked_at]

        columns = ["Id", "Name", "Role", "Made", "Revoked"]
        listings.show("Tokens", tokens.of(database, None), columns, cells, as_json=as_json)


def revoke(
    token_id: Annotated[str, typer.Argument(metavar="ID", help="As `token list` gives it.")],
    home: HomeFolder = None,
) -> None:
    """Revoke a token, at once and for good."""
    from cellwarden_services.api.records import audit, tokens

    with open_records(home) as database:
        tokens.revoke(database, None, audit.COMMAND_LINE, token_id)
    print("Revoked.")


def password(
    name: Annotated[str, typer.Argument(help="The user's name.")],
    owner: Annotated[
        bool | None,
        typer.Option(help="Make them an owner of the facility, new if need be; or no longer one."),
    ] = None,
    home: HomeFolder = None,
    as_json: Json = False,
) -> None:
    """Give a user a new, generated password. It is shown once."""
    from cellwarden.platform import rest
    from cellwarden_services.api.records import audit, passwords, users

    secret = passwords.generate()
    with open_records(home) as database:
        name = rest.Membership(name=name, role="admin").name
        if user := users.find(database, name):
            users.set_password(database, audit.COMMAND_LINE, user.id, secret)
        elif owner:
            user = users.create(database, audit.COMMAND_LINE, name, secret, owner=True)
        else:
            raise InputError(f"no user is called {name}; --owner makes a new owner")
        if owner is not None:
            users.set_owner(database, audit.COMMAND_LINE, user.id, owner=owner)
    print(json.dumps({"name": user.name, "password": secret}) if as_json else secret)
