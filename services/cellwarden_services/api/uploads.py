"""Accepts the measurements among files that a browser has uploaded, as `submit` would find them."""

from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Semaphore

from cellwarden.assay import Refusal, Source
from cellwarden.errors import InputError
from cellwarden.platform import manifest, rest
from cellwarden.platform.manifest import Manifest, RawFile
from cellwarden_services.api import apart, intake
from cellwarden_services.api.facility import Facility
from cellwarden_services.api.records import measurements
from cellwarden_services.api.records.common import sha256

_SEARCHING = Semaphore(2)
"""Each search holds a whole upload on disk."""


def accept(
    here: Facility, project_id: str, actor: str, retry_key: str, upload: rest.Upload
) -> rest.UploadReport:
    intake.check_options(upload.assay, upload.options)
    manifest.entries(upload.files)
    limit = here.settings.max_batch_bytes
    if sum(file.size_bytes for file in upload.files) > limit:
        raise InputError(f"the files of one upload may have at most {limit:,} bytes in all")
    intake.check_uploaded(here, project_id, upload.files)
    with _SEARCHING, TemporaryDirectory(prefix="upload-") as scratch:
        # Loose files can make a measurement of their folder, which then gives the sample its name.
        root = Path(scratch, "upload")
        files = {root / file.name: file for file in upload.files}
        for path, file in files.items():
            here.blobs.save(project_id, file.sha256, path)
        # A dropped folder arrives with its own name in front of every path.
        first, *others = root.iterdir()
        folder = first if first.is_dir() and not others else root
        findings = apart.run(apart.find, upload.assay, folder, upload.options)

    def shown(text: object) -> str:
        return manifest.as_text(str(text)).replace(f"{root}/", "").replace(str(root), "the upload")

    accepted, refused, repeated, used = [], [], [], set[Path]()
    for item in findings:
        if isinstance(item, Refusal):
            refused.append(rest.Refused(source=shown(item.source), cause=shown(item.cause)))
            used.add(Path(item.source))
            continue
        used.update(item.files)
        source = shown(item)
        try:
            submission = _submission(upload, item, folder, files)
            key = sha256(f"{retry_key} {source} {submission.manifest.files[0].name}")
            if measurements.is_copy(here.database, project_id, key, submission):
                repeated.append(source)
                continue
            kept = intake.keep(here, project_id, actor, key, submission)
            accepted.append(rest.Accepted(source=source, id=kept.id, name=kept.sample.name))
        except InputError as error:
            refused.append(rest.Refused(source=source, cause=str(error)))
    ignored = tuple(file.name for path, file in files.items() if path not in used)
    return rest.UploadReport(
        accepted=tuple(accepted), refused=tuple(refused), repeated=tuple(repeated), ignored=ignored
    )


def _submission(
    upload: rest.Upload, source: Source, folder: Path, files: dict[Path, RawFile]
) -> rest.Submission:
    def stored(path: Path) -> tuple[str, int]:
        if path not in files:
            raise InputError("it names a file that is not part of the upload")
        return files[path].sha256, files[path].size_bytes

    raw, details = Manifest.of(source, stored), upload.details.model_dump()
    if upload.labelled:
        subfolders = [p for p in source.files[0].parents if p.parent == folder]
        if not subfolders:
            raise InputError("it lies in no subfolder, so it has no label")
        details["label"] = subfolders[0].name[: rest.MAX_NAME]
    return rest.Submission(
        assay=upload.assay,
        sample=rest.Sample(name=source.name[: rest.MAX_NAME], **details),
        instrument=upload.instrument,
        manifest=raw,
        options=upload.options,
    )
