"""What a user asks of a screen, from a form or a spreadsheet."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from cellwarden.assay import Strict

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]
Amount = Annotated[float, Field(ge=1e-15, le=1e12)]
Doses = Annotated[tuple[Amount, ...], Field(max_length=48)]


class Compound(Strict):
    name: Name
    unit: Name = Field("µM", description="Of its doses, such as nM, µM or µg/ml.")
    stock: Amount | None = Field(
        None, description="The stock in the freezer. If left out, the plan says which to make."
    )
    stock_unit: Name | None = Field(None, description="The doses' unit if left out.")
    solvent: Name = Field("DMSO", description="What the stock is dissolved in.")


class Drug(Compound):
    """A compound and its series: either `doses`, or `top` with `dilution` and `steps`."""

    doses: Doses = Field((), description="Each dose, as it is in the drop.")
    top: Amount | None = Field(None, description="The highest dose of a dilution series.")
    dilution: float = Field(3, gt=1, le=100, description="The factor between two of its doses.")
    steps: int = Field(8, ge=1, le=48, description="How many doses it has.")


class Control(Compound):
    """A compound at a dose that kills."""

    dose: Amount = Field(description="As it is in the drop.")


class Combination(Strict):
    """Each dose of one drug with each of another, premixed. Each dose is given alone as well."""

    first: Name
    second: Name
    first_doses: Doses = Field((), description="All of that drug's doses if left out.")
    second_doses: Doses = Field((), description="All of that drug's doses if left out.")


class Design(Strict):
    name: Name = Field("screen", description="What to call the screen.")
    cells: str = Field("", max_length=60, description="The cell line or donor.")
    drugs: tuple[Drug, ...] = Field(min_length=1, max_length=100)
    combinations: tuple[Combination, ...] = Field((), max_length=100)
    positive: Control | None = Field(None, description="The positive control, which Z′ needs.")

    replicates: int | None = Field(
        None, ge=1, le=1000, description="Drops a dose. If left out, 3 or more, to fill the lids."
    )
    vehicle_controls: int = Field(8, ge=2, le=200, description="The fewest on each lid.")
    positive_controls: int = Field(6, ge=2, le=200, description="The fewest on each lid.")
    lids: int | None = Field(None, ge=1, le=50, description="The fewest that do, if left out.")
    seed: int = Field(0, ge=0, description="Another seed gives another random layout.")

    lid_cm: Literal[10, 15] = Field(15, description="The dish's nominal diameter.")
    rows: int | None = Field(None, ge=1, le=26, description="10, or 8 on a 10 cm lid.")
    columns: int | None = Field(None, ge=1, le=26, description="10, or 8 on a 10 cm lid.")
    pitch_mm: Amount | None = Field(
        None, description="From one drop's centre to the next: 9, or less if the lid needs it."
    )
    marker: bool = Field(
        True, description="Seed three drops beside the grid, which show how the lid is turned."
    )
    drop_ul: float = Field(30, ge=1, description="The volume that is seeded.")
    dose_ul: float = Field(5, ge=0.5, description="The volume that is added a day later.")
    cells_per_ml: Amount = Field(1e6, description="Of the suspension that is seeded.")

    dead_volume_ul: float = Field(
        300, ge=0, le=20_000, description="What the reservoir and its tube keep at each loading."
    )
    least_pipetted_ul: float = Field(2, ge=0.1, le=50, description="The least that you pipette.")
    most_solvent_percent: float = Field(
        0.5, gt=0, le=5, description="The most DMSO or other solvent that a drop may hold."
    )
    drop_s: float = Field(3, gt=0, le=3600, description="To reach a drop and dose or picture it.")
    changeover_s: float = Field(
        60, gt=0, le=36_000, description="To flush and reload. With a wash it takes twice that."
    )
    most_evaporated_percent: float = Field(
        30, gt=0, le=50, description="The most that a drop may lose while the lid is out."
    )
