import numpy as np
import pytest

from cellwarden.flow import pictures, study
from cellwarden.flow.fingerprint.controls import Control
from cellwarden.flow.particles import Particles
from cellwarden.flow.plots import parts


def test_long_names_keep_what_tells_them_apart():
    names = [f"7-Pygsuia-SF-{own}-day5-replicate3-08April2024" for own in ("nitrate", "sulfate")]
    assert parts.run_axis([*names, "this run"])["ticktext"] == ["nitrate", "sulfate", "this run"]
    assert parts.run_axis(names[:1])["ticktext"] == ["7-Pygsuia-SF…-08April2024"]


def test_the_images_state_their_scale():
    particles = Particles([np.eye(30, dtype=np.uint8)] * 25, np.zeros(25), 0.5)
    figure = pictures.draw({"many": particles, "few": particles[:3]})
    assert "15 µm wide" in figure.get_supxlabel()


def test_a_purity_gives_the_studys_truth_only_if_one_class_is_left():
    control = Control("heat", None, "dead", {"dead": 0.95}, Particles([], np.zeros(0), None))
    assert study._share(control, "live", ("dead", "live")) == pytest.approx(0.05)
    assert np.isnan(study._share(control, "live", ("apoptotic", "dead", "live")))
