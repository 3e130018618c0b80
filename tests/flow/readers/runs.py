"""Small runs whose particles are known, and a way to read one whole."""

import zipfile
from types import SimpleNamespace

import numpy as np
import tifffile

from cellwarden.assay import Source
from cellwarden.flow.readers import ReadOptions, find_runs, open_run

COLUMNS = [
    "id",
    "image_x",
    "image_y",
    "image_w",
    "image_h",
    "cal_const",
    "esd_diameter",
    "abd_diameter",
]
COLUMNS += ["timestamp", "collage_file", "image_id"]
CROPS = list(np.random.default_rng(0).integers(60, 250, (6, 12, 14, 3), np.uint8))
DIAMETERS_UM = [10.5, 11.5, 12.5, 13.5, 14.5, 15.5]
SUMMARY = (
    "Start Time,2024-04-08  11:10:51\r\nCount,6\r\nParticles / ml,2400\r\n"
    "Sample Volume Processed ml,0.131\r\nSample Volume Imaged ml,0.0025\r\nSphere Count,0.00\r\n"
)
RUN_SUMMARY = "Run:\r\n\tFluid Volume Imaged: 0.0025 ml\r\n\tParticle Count: 6\r\n"


def flowcam(folder, name="a", columns=COLUMNS, crops=CROPS):
    """Six particles in two collages. Gives the list file."""
    folder.mkdir(parents=True, exist_ok=True)
    lines = ["017", f"num-fields|{len(columns)}", *(f"{column}|any" for column in columns)]
    collages = np.zeros((2, 160, 160, *crops[0].shape[2:]), np.uint8)
    for index, (crop, diameter_um) in enumerate(zip(crops, DIAMETERS_UM, strict=True)):
        page, x = index // 3, index % 3 * 16
        collages[page, :12, x : x + 14] = crop
        row = (index + 1, x, 0, 14, 12, 0.5, diameter_um, diameter_um - 2)
        row += ("2024-04-08T11:11:01.303", f"{name}_00000{page + 1}.tif", f"4916-{index:012}")
        lines.append("|".join(str(row[COLUMNS.index(column)]) for column in columns))
    for page, collage in enumerate(collages, 1):
        tifffile.imwrite(folder / f"{name}_00000{page}.tif", collage, compression="lzw")
    (folder / f"{name}_summary.csv").write_bytes(SUMMARY.encode())
    (folder / f"{name}.ctx").write_bytes(b"[CaptureReport]\r\nAutoExportListSummary=1\r\n")
    (folder / f"{name}.lst").write_bytes("\n".join([*lines, ""]).encode("cp1252"))
    return folder / f"{name}.lst"


def edit(path, old, new):
    content = path.read_bytes()
    assert old in content
    path.write_bytes(content.replace(old, new))


def zipped(folder, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path := folder.with_suffix(".zip"), "w", method) as archive:
        for file in folder.rglob("*"):
            archive.write(file, file.relative_to(folder.parent))
    return path


def found(path, **options):
    return list(find_runs(path, ReadOptions(**options)))


def read(where, **options):
    [source] = [where] if isinstance(where, Source) else found(where, **options)
    assert isinstance(source, Source), source
    run = open_run(source, ReadOptions(**options))
    batches = list(run.batches())
    return SimpleNamespace(
        **vars(run) | {"names": [name for batch in batches for name in batch.names]},
        crops=[crop for batch in batches for crop in batch.crops],
        diameters_um=[size for batch in batches for size in batch.diameters_um],
    )
