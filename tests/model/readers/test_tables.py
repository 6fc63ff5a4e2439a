"""Tables as people type and save them."""

import datetime
import io
import random
import re
import zipfile
from functools import partial

import numpy as np
import openpyxl
import pytest
from plain import assert_same_mdp

import rnpg_teach as rt
from rnpg_teach.launch.notebooks import shipped_notebooks
from rnpg_teach.model.readers.files import parse

HEADER = "state,action,next_state,probability,reward,terminal"
ROWS = [
    "café,go,NA,0.7,-1.5,",
    "café,go,01,0.3,2,",
    "café,wait,café,1,0,",
    "NA,go,café,1,1200,",
    "01,go,1,1,5,true",
]
CLEAN = "\n".join([HEADER, *ROWS])


@pytest.fixture
def load(tmp_path):
    def load_text(text, encoding="utf-8", **options):
        (tmp_path / "mdp.csv").write_bytes(text.encode(encoding))
        return rt.load(tmp_path / "mdp.csv", **{"gamma": 0.9, **options})

    return load_text


def workbook(path, *sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_the_clean_file(load):
    mdp = load(CLEAN)
    assert (mdp.states, mdp.actions) == (("01", "1", "café", "NA"), ("go", "wait"))
    assert mdp.P[2, 0].tolist() == [0.3, 0, 0, 0.7]
    assert mdp.R[2, 0] == pytest.approx(0.7 * -1.5 + 0.3 * 2)
    assert mdp.available[:, 1].tolist() == [False, True, True, False]
    assert mdp.terminal.tolist() == [False, True, False, False]
    assert mdp.rho0 == pytest.approx([1 / 3, 0, 1 / 3, 1 / 3])
    assert rt.exact(rt.Problem(mdp)).pi[0].tolist() == [1, 0]


def test_the_template_is_an_mdp_with_a_choice_to_make():
    mdp = rt.load(shipped_notebooks() / "template.csv", gamma=0.9)
    best = dict(zip(mdp.states, np.array(mdp.actions)[rt.optimal(mdp).pi.argmax(1)], strict=True))
    assert (best["rested"], best["tired"], best["ready"]) == ("study", "sleep", "sit exam")


SAME = {
    "rows shuffled": "\n".join([HEADER, *random.Random(0).sample(ROWS, len(ROWS))]),
    "columns reversed": "\n".join(",".join(line.split(",")[::-1]) for line in CLEAN.splitlines()),
    "header in words": CLEAN.replace(HEADER, " State ,ACTION,Next State,Probability,reward ,Terminated"),
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "a byte-order mark": "\ufeff" + CLEAN,
    "CRLF and empty rows": CLEAN.replace("\n", "\r\n,,,,,\r\n\r\n"),
    "a title": "Homework 3; state, action\n\n" + CLEAN,
    "fractions": CLEAN.replace("0.7", "7/10").replace("0.3", "30 %").replace("-1.5", "−3/2"),
    "a combining accent": CLEAN.replace("café", "cafe\u0301", 1),
    "spaces and quotes": CLEAN.replace(",go,", ', "go", '),
    "a German spreadsheet": CLEAN.replace(",", ";").replace(".", ",").replace("true", "WAHR"),
    "flags as floats": CLEAN.replace(",", ";").replace(".", ",").replace("true", "1,0"),
    "another name for terminal": CLEAN.replace("terminal", "is_terminal"),
    "a row that only calls a state terminal": CLEAN.replace("true", "") + "\n1,,,,,true",
    "an outcome that cannot happen": CLEAN + "\nNA,go,01,0,1e20,",
    "other columns": CLEAN.replace(HEADER, f"{HEADER},deterministic,definition,status"),
    "R's NA for nothing": CLEAN.replace(",\n", ",NA\n") + "\n1,NA,NA,NA,NA,TRUE",
    "R's write.table": "\n".join(
        " ".join(f'"{cell}"' for cell in [str(k)] * (k > 0) + line.split(","))
        for k, line in enumerate(CLEAN.splitlines())
    ),
    "ids for a header": CLEAN.replace("state,action,next_state", "idstatefrom,idaction,idstateto"),
    "its own discount": CLEAN.replace(HEADER, f"{HEADER},Discount").replace("-1.5,", "-1.5,,0.9"),
    "an index column": "\n".join(f"{k or ''},{line}" for k, line in enumerate(CLEAN.splitlines())),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_these_give_the_same_mdp(load, text):
    assert_same_mdp(load(text), load(CLEAN))


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_so_do_a_spreadsheets_other_encodings(load, encoding):
    assert_same_mdp(load(CLEAN, encoding), load(CLEAN))


def test_a_workbook_with_numbers_for_names_and_notes_on_another_sheet(load, tmp_path):
    rows = [["Title"], [], HEADER.split(","), [1, "a", 2, 1, 0.5, True], [3, "a", 1.0, "100%", 1.125]]
    mdp = rt.load(workbook(tmp_path / "a.XLSX", [["notes"]], rows), gamma=0.9)
    assert_same_mdp(mdp, load(f"{HEADER}\n1,a,2,1,0.5,yes\n3,a,1,1,1.125,no"))


@pytest.mark.parametrize("third", ["0.33", "33%", "3.33E-01", "0.3333", repr(float(np.float32(1 / 3)))])
def test_sums_near_1_are_rescaled_and_repeated_next_states_add_up(load, third):
    mdp = load(f"{HEADER}\na,x,a,{third},3\na,x,b,{third},0,1\na,x,b,{third},6,1")
    assert mdp.P[0, 0] == pytest.approx([1 / 3, 2 / 3])
    assert mdp.R[0, 0] == pytest.approx(3)


REFUSED = [
    (CLEAN.replace("0.7", "0.5"), r"state 'café', action 'go' \(rows 2, 3\) sum to 0.8"),
    (f"{CLEAN}\n{ROWS[1]}", r"rows 2, 3, 7\) sum to 1.3"),
    (CLEAN.replace("0.3", "-0.3"), "Row 3, column 'probability'.*negative"),
    (CLEAN.replace("-1.5", ""), "Row 2, column 'reward': it is empty"),
    (CLEAN.replace("-1.5", "nan"), "Row 2, column 'reward': 'nan' is not a number"),
    (CLEAN.replace("-1.5", "1/0"), "Row 2, column 'reward'.*infinite"),
    (CLEAN.replace("1200", '"1,200"'), "Row 5, column 'reward': '1,200' could be 1200"),
    (SAME["semicolons"].replace("1200", "1.200"), "Row 5, column 'reward': '1.200' could be 1200"),
    (HEADER.replace(",", ";") + "\na;x;a;1;1.000", "Row 2, column 'reward': '1.000' could be 1000"),
    *(
        (CLEAN.replace("terminal", other), f"column '{other}'. Name it 'terminal'")
        for other in ("teminal", "Absorbing", "episode_ends")
    ),
    *(
        (CLEAN.replace(HEADER, f"{HEADER},{other}"), f"column '{other}'. Name it 'start'")
        for other in ("strat", "Initial distribution", "p_start")
    ),
    (f"{HEADER}\na,x,a,0.99,1", r"\(row 2\) sum to 0.99.*Rounding does not explain"),
    *(
        (HEADER + "".join(f"\na,x,a,{p},1" for p in typed), "Rounding does not explain")
        for typed in (["0.34"] * 3, ["0.330"] * 3, ["0.9", "0.09"], ["1/2", "0.49"], ["1", "0.01"])
    ),
    (f"{HEADER}\na,x,a,1,1.200\na,y,a,1,900".replace(",", "\t"), "'1.200' could be 1200"),
    (f"{HEADER},gamma\na,x,a,1,1,,0.5", "It has gamma = 0.5, but gamma=0.9 was given"),
    (f"{HEADER},gamma\na,x,a,1,1,,0.9\na,y,a,1,1,,0.8", "Row 3, column 'gamma'"),
    *(
        (f"{HEADER[:-9]},{name}\na,x,b,1,1,{yes}\nb,x,a,1,0,{no}", f"column '{name}'. Name it 'terminal'")
        for name, yes, no in [("is_goal", "true", "false"), ("fertig", "x", ""), ("over", "1", "0")]
    ),
    (f"gamma,0.5\n{CLEAN}", "above the header would not be read.*'gamma'"),
    (f"Homework\nstart,NA\n{CLEAN}", "above the header would not be read.*'start'"),
    (f"{HEADER}\nhall,go,prize,1,0,true\nprize,exit,out,1,8,\nout,stay,out,1,0,", "would never be paid"),
    (f"{HEADER},mu\na,x,b,1,1,,0.25\nb,x,a,1,0,,0.75", "column 'mu'. Name it 'start'"),
    *(
        (f"{HEADER}\nhall,go,prize,1,0,{rows}", r"'prize' \(row 3\) would never be paid.*\(row 2\). Either")
        for rows in ("true\nprize,take,prize,1,8,true", "\nprize,take,out,1,8,true\nprize,,,,,true")
    ),
    (f"{HEADER}\na,,,,,true", "no outcomes"),
    (CLEAN.replace("true", "maybe"), "Row 6, column 'terminal'"),
    (CLEAN.replace("NA,go,café", "NA,go,Cafe"), r"'Cafe' \(row 5\) has no rows.*Did you mean 'café'"),
    (CLEAN.replace("NA,go", ",go"), "Row 5, column 'state': it is empty"),
    (CLEAN.replace("0.7,-1.5,", "0,7,-1,5,"), "Row 2 has more cells"),
    (CLEAN.replace("reward", "cost"), "Row 1 has no column 'reward'"),
    (CLEAN.replace("terminal", "State"), "'state' twice"),
    (CLEAN.replace("café,wait", "Café,wait"), "'Café' and 'café' look like one name"),
    (CLEAN.replace("NA,go", "NA,go."), "'go' and 'go.' look like one name"),
    (HEADER, "no rows"),
    ("", "empty"),
    ("numStates 2\ntransition 0 0 1 3 0.5", r"No header.*like this:\s+state,action"),
    (f"{HEADER},start\na,x,a,0.5,0,,1\na,x,a,0.5,1,,0", "Row 3, column 'start'"),
    (f"{HEADER},start\na,x,a,1,1,,0.5", "start probabilities.*sum to 0.5"),
    ("\n".join([HEADER, *(f"{s},x,{s},1,0" for s in range(5000))]), "past the limit"),
]


@pytest.mark.parametrize(("text", "words"), REFUSED, ids=[words for _, words in REFUSED])
def test_these_are_refused_with_their_place(load, text, words):
    with pytest.raises(ValueError, match=f"^mdp.csv: .*{words}"):
        load(text)


def test_an_encoding_is_named_and_never_guessed(load):
    text = f"{HEADER}\nforêt,x,forêt,1,1"
    for encoding in "UTF-8", "UTF-16", "Windows-1252":
        mdp = load(text, encoding)
        assert mdp.states == ("forêt",)
        assert f"read as {encoding}." in mdp._repr_html_()
    with pytest.raises(ValueError, match=r"Line 2 is not in UTF-8.*Save the file as CSV UTF-8"):
        load(text, "mac-roman")


def test_an_index_notes_and_working_sums_load_and_are_listed(load):
    plain = f"{HEADER[:-9]}\na,x,a,0.5,1\na,x,b,0.5,3\nb,x,a,1,0"
    extra = [
        "id,{},sum,p × r,checked,notes",
        "0,{},1.0,0.5,TRUE,stays",
        "1,{},,1.5,TRUE,",
        "2,{},1,0,TRUE,yes",
    ]
    mdp = load("\n".join(map(str.format, extra, plain.splitlines())))
    assert_same_mdp(mdp, load(plain))
    assert "the columns “id”, “sum”, “p × r”, “checked” and “notes”" in mdp._repr_html_()


def test_eighths_that_a_spreadsheet_rounded_up_load(load):
    assert load(f"{HEADER}\na,x,a,0.13,1\na,x,a,0.88,1").R[0, 0] == 1


def test_a_file_may_hold_its_own_discount(load):
    assert rt.optimal(load(f"{HEADER},gamma\na,x,a,1,3,,0.5", gamma=None)).eta == 6


def test_a_whole_number_that_pandas_wrote_as_a_float(load):
    mdp = load(f"{HEADER}\n0,0.0,1.0,1.0,0.0,\n1,0.0,2.0,1.0,1.0,\n2,,,,,True", gamma=0.5)
    assert dict(zip(mdp.states, rt.optimal(mdp).V, strict=True)) == {"0": 0.5, "1": 1, "2": 0}
    assert load(f"{HEADER}\n1,x,1.0,1,0\n1.0,x,1,1,0").states == ("1", "1.0")


def test_both_remedies_for_an_exit_reward_work(load):
    moved = load(f"{HEADER}\nhall,go,prize,1,8,true", start="hall", gamma=0.5)
    unmarked = load(f"{HEADER}\nhall,go,prize,1,0,\nprize,take,prize,1,8,true", start="hall", gamma=0.5)
    assert (rt.optimal(moved).eta, rt.optimal(unmarked).eta) == (8, 4)


def with_saved_values(path, saved):
    """As a spreadsheet saves it: each formula with the XML of its value."""
    with zipfile.ZipFile(path) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    with zipfile.ZipFile(path, "w") as book:
        for name, part in parts.items():
            part = re.sub(rb"><f>(.*?)</f><v ?/?>(</v>)?", saved, part)
            book.writestr(name, part.replace(b' fullCalcOnLoad="1"', b""))
    return path


def test_a_formula_counts_only_as_its_saved_value(tmp_path):
    rows = [[*HEADER.split(","), "sum"], ["a", "x", "a", 1, 2, "=E2>0", "=D2"]]
    with pytest.raises(ValueError, match=r"Row 2, column 'terminal': the formula =E2>0 has no saved value"):
        rt.load(workbook(tmp_path / "a.xlsx", rows), gamma=0.5)
    for saved, value in {rb' t="b"><f>\1</f><v>1</v>': 2, rb' t="str"><f>\1</f><v></v>': 4}.items():
        path = with_saved_values(workbook(tmp_path / "a.xlsx", rows), saved)
        assert rt.optimal(rt.load(path, gamma=0.5)).eta == value
    rows[1][5] = False
    assert rt.optimal(rt.load(workbook(tmp_path / "a.xlsx", rows), gamma=0.5)).eta == 4


@pytest.mark.parametrize(
    ("title", "rows", "words"),
    [
        ("start", [["a", 1]], "column 'start'"),
        ("Sheet2", [["state", "mu"], ["a", 0.25], ["start", 0.75]], "column 'start'"),
        ("Sheet2", [["a", True], ["start", False]], "column 'terminal'"),
        ("Settings", [["Discount", 0.5]], "column 'gamma'"),
        ("Phi", [["x", 2]], "'features'"),
        ("Sheet2", [[None, "state", "start"], [0, "a", 0], [1, "start", 1]], "column 'start'"),
        ("Settings", [[None, "gamma", "seed"], [None, 0.5, 7]], "column 'gamma'"),
        ("Getting started", [[1, "Type a row for each outcome"]], None),
        ("Notes", [["Start date", "May 1"], ["Final exam", "no"], ["terminal", "true if it ends"]], None),
        ("Features", [["None yet"]], None),
        ("Answers", [["state", "V"], ["a", 3.5], ["start", 2]], None),
        ("Parameters", [["Start by reading this sheet"], ["price", 3]], None),
    ],
)
def test_another_sheet_is_refused_by_name_or_listed_as_unread(tmp_path, title, rows, words):
    book = openpyxl.Workbook()
    for row in [HEADER.split(",")[:5], ["a", "x", "start", 1, 1], ["start", "x", "a", 1, 0]]:
        book.active.append(row)
    other = book.create_sheet(title)
    for row in rows:
        other.append(row)
    book.save(file := io.BytesIO())
    upload = partial(parse, "a.xlsx", file.getvalue(), gamma=None, default_gamma=0.9)
    if words:
        with pytest.raises(ValueError, match=f"The sheet '{title}' would not be read.*{words}"):
            upload()
    else:
        assert f"Left unread: the sheet “{title}”." in upload().mdp.about.notes


def test_a_space_is_a_space_of_any_kind(load):
    assert load(f"{HEADER}\na b,x,a\u00a0 b,1,1").states == ("a b",)


def test_a_decimal_comma_elsewhere_settles_three_places(load):
    assert load(SAME["semicolons"].replace("1200", "1,200")).R[3, 0] == 1.2


def test_a_workbooks_own_faults_are_named(tmp_path):
    rows = [HEADER.split(","), ["a", "x", "a", datetime.date(2020, 3, 1), 0]]
    with pytest.raises(ValueError, match=r"Row 2, column 'probability'.*date"):
        rt.load(workbook(tmp_path / "date.xlsx", rows), gamma=0.9)
    with pytest.raises(ValueError, match="each hold a table"):
        rt.load(workbook(tmp_path / "two.xlsx", rows, rows), gamma=0.9)
    with pytest.raises(ValueError, match="not text"):
        rt.load(workbook(tmp_path / "book.csv", rows), gamma=0.9)


class Series(list):
    """Like that of pandas: a sequence of values, with names that only `items` shows."""

    def __init__(self, named):
        super().__init__(named.values())
        self.items = named.items


@pytest.mark.parametrize(
    ("start", "rho0"),
    [
        ("NA", [0, 0, 0, 1]),
        ({"01": 0.5, "NA": 0.5}, [0.5, 0, 0, 0.5]),
        ([0, 0, 1, 0], [0, 0, 1, 0]),
        (Series({"NA": 1, "café": 0, "1": 0, "01": 0}), [0, 0, 0, 1]),
    ],
)
def test_the_start_can_be_given(load, start, rho0):
    assert load(CLEAN, start=start).rho0.tolist() == rho0


def test_a_wrong_start_or_no_gamma_is_named(load):
    with pytest.raises(ValueError, match=r"'cafe', which is no state.*café"):
        load(CLEAN, start="cafe")
    with pytest.raises(ValueError, match="gamma"):
        load(CLEAN, gamma=None)


@pytest.mark.parametrize("start", [None, "s"])
def test_an_episode_can_end_on_a_state_that_is_played_from(load, start):
    bandit = load(f"{HEADER}\ns,pull,s,1,2,true", start=start)
    assert bandit.states == ("s", "end")
    assert rt.optimal(bandit).eta == pytest.approx(2)
    reset = load(f"{HEADER}\ns,go,t,1,1,false\nt,go,s,1,10,true", start=start)
    assert rt.optimal(reset).V[:2] == pytest.approx([10, 10])


@pytest.mark.parametrize(
    ("column", "yes", "no"), [("Start probability", "100%", ""), ("start", "x", "FALSE")]
)
def test_a_start_column_as_people_fill_it_in(load, column, yes, no):
    mdp = load(f"{HEADER},{column}\na,x,b,1,1,,{no}\nb,x,a,1,0,,{yes}")
    assert mdp.rho0.tolist() == [0, 1]


def test_a_terminal_state_may_be_out_of_reach(load):
    mdp = load(f"{HEADER}\na,x,a,1,1,\na,x,b,0,9,true\nc,,,,,true")
    assert mdp.terminal.tolist() == [False, True, True]


def test_the_default_start_is_never_a_state_without_rows(load):
    mdp = load(f"{HEADER}\na,x,b,1,1,true\nb,x,a,1,1,true\nb,y,c,1,1,true")
    assert dict(zip(mdp.states, mdp.rho0, strict=True)) == {"a": 0.5, "b": 0.5, "c": 0, "end": 0}


def test_a_sheet_that_is_formatted_down_to_its_last_row(load, tmp_path):
    book = openpyxl.load_workbook(workbook(tmp_path / "a.xlsx", [row.split(",") for row in [HEADER, *ROWS]]))
    book.worksheets[-1].cell(2**20, 1).number_format = "0%"
    book.save(tmp_path / "a.xlsx")
    assert_same_mdp(rt.load(tmp_path / "a.xlsx", gamma=0.9), load(CLEAN))
