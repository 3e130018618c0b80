"""The tokens of the gateways that `up` runs."""

from collections.abc import Sequence

from pydantic import ValidationError

from cellwarden.platform import rest
from cellwarden.platform.errors import SetupError
from cellwarden_services.api.records import projects, tokens
from cellwarden_services.api.records.audit import COMMAND_LINE
from cellwarden_services.api.records.database import Database
from cellwarden_services.cli.local.home import Home, write_private


def gateway_tokens(home: Home, project: str, names: Sequence[str]) -> dict[str, str]:
    """For each an operator's token, the least that may upload. It is kept while it is valid."""
    try:
        project = rest.NewProject(name=project).name
    except ValidationError as error:
        raise SetupError(f"Set CELLWARDEN_PROJECT ({error.errors()[0]['msg']}).") from None
    database = Database(home.database_url)
    database.migrate()
    project_id = projects.find_or_create(database, COMMAND_LINE, project).id
    issued = {name: _token(home, database, project_id, name) for name in names}
    database.engine.dispose()
    return issued


def _token(home: Home, database: Database, project_id: str, gateway: str) -> str:
    file = home.gateway(gateway) / "token.json"
    if file.exists():
        kept = rest.IssuedToken.model_validate_json(file.read_bytes())
        if tokens.identify(database, kept.token):
            if kept.project_id == project_id:
                return kept.token
            tokens.revoke(database, None, COMMAND_LINE, kept.id)
    wanted = rest.NewToken(name=f"{gateway} gateway", role="operator")
    issued = tokens.issue(database, project_id, COMMAND_LINE, wanted)
    write_private(file, issued.model_dump_json())
    return issued.token
