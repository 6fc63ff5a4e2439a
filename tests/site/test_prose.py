import re

from rnpg_teach.site.prose import html_of


def test_a_formula_cut_for_wrapping_keeps_space_around_its_signs_and_none_around_its_brackets():
    html = html_of("$$h(x) = E[y] + 1$$")
    assert re.findall(r'form="infix">(.)', html) == ["=", "+"]
