import pytest
from playwright.sync_api import expect

import shiphold
from shiphold.render.html import sheet_page
from shiphold.render.sheet import Chart, Grid, Line, Panel, Sheet, Statement
from shiphold.stats.types import Estimate
from tests.browser.shop import CASES, RIGHT, gate, page_of, write_suite
from tests.conftest import Project

MARKUP = """</script><script>alert(1)</script><img src=x onerror=alert(2)><!--"'&amp;{{7*7}}"""


@pytest.fixture(scope="module")
def blocked(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("shop"))
    return page_of(project, gate(project, budgets={"orders": {"cost_per_answer": 0.005}}))


def listed(page):
    return page.locator(".case-name strong").all_inner_texts()


def choose(page, name):
    page.locator(".filters label", has_text=name).click()


def test_it_opens_with_the_verdict_and_every_link_leads_to_a_panel(visit, blocked):
    page = visit(blocked)
    expect(page.locator(".banner")).to_contain_text("Block branch should not replace main")
    expect(page.locator(".reason")).to_contain_text("above its budget of $0.005")
    expect(page.get_by_role("img", name="against a margin of −5")).to_be_visible()
    expect(page.get_by_role("img", name="by round")).to_be_visible()
    expect(page.locator("#s1-operations .badge")).to_have_text("broken: max $0.0050")
    expect(page.locator("#s1-correctness")).to_contain_text("Withheld Quality")
    lost = "links => links.map(a => a.hash).filter(hash => !document.querySelector(hash))"
    assert page.locator("a").evaluate_all(lost) == []


def test_a_named_case_opens_with_both_sides_and_what_differs(visit, blocked):
    page = visit(blocked)
    page.locator(".named a", has_text="refund").first.click()
    case = page.locator(".case[open]")
    expect(case.locator(".asked pre")).to_have_text(
        ["question-on-refund", 'contains: "right"\ntool_forbidden: "pay_out"']
    )
    assert case.locator("del").all_inner_texts() == ["right", "look_up", "none"]
    changed = 'orders.0: "placed" → "refunded"'
    assert case.locator("ins").all_inner_texts() == ["mistaken", "pay_out", changed]
    expect(case.locator(".checks .bad").last).to_contain_text("expected no call of pay_out")
    expect(case.locator(".result").first).to_contain_text("$0.01 · 1 tool call")


def test_cases_are_filtered_searched_and_read_by_keyboard(visit, blocked):
    page = visit(blocked)
    assert listed(page) == ["refund", "address", "hours", "greeting"]
    for name, cases in {"Lost": ["refund"], "Gained": ["address"], "Flaky": ["hours"]}.items():
        choose(page, name)
        assert listed(page) == cases
    choose(page, "All")
    page.select_option("[name=category]", "talk")
    assert listed(page) == ["hours", "greeting"]
    page.locator("h1").click()
    page.keyboard.type("/MISTAKEN")
    assert listed(page) == ["hours"]
    page.locator("h1").click()
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    marks = page.locator(".case .marks").last
    assert marks.get_attribute("aria-label").startswith("passed, failed, passed, passed")
    expect(page.locator(".case ins").first).to_have_text("mistaken")
    page.get_by_role("radio", name="Trial 2: failed").press("ArrowRight")
    expect(page.locator(".case ins")).to_have_count(0)


def test_every_column_of_the_operations_fits_a_laptop(visit, project):
    project.write(
        "metered.py",
        """
        import shiphold

        def answer(text):
            n = len(text)
            usage = {"cost_usd": n / 9000, "tokens_input": 90 * n, "tokens_cached": n * n}
            return shiphold.Reply("right", tool_calls=[], usage=usage | {"tokens_output": n})
        """,
    )
    card = gate(project, agent={"python": "metered:answer"}, hooks=None)
    page = visit(page_of(project, card), viewport={"width": 1200, "height": 800})
    table = page.locator("#s1-operations .scroll").first
    assert table.locator("thead th").count() == 11
    assert table.evaluate("it => it.scrollWidth - it.clientWidth") == 0


def test_a_phone_needs_no_sideways_scrolling_and_dark_prints_light(visit, blocked):
    page = visit(blocked, viewport={"width": 340, "height": 700}, color_scheme="dark")
    page.locator(".case summary").first.click()
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 19, 21)")
    page.emulate_media(media="print")
    expect(page.locator("body")).to_have_css("color", "rgb(27, 31, 35)")
    page.emulate_media(media="screen")
    page.get_by_role("button", name="Switch to light").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(247, 247, 245)")


def test_markup_shows_as_text_wherever_it_comes_from(visit, project):
    odd = {"id": f"id{MARKUP}", "input": f"in{MARKUP}", "category": f"kind{MARKUP}"}
    card = gate(
        project,
        suite=f"suite{MARKUP}",
        variants=[{"name": f"{model}{MARKUP}", "model": model} for model in ("old", "new", "mid")],
        cases=[*CASES, odd | {"checks": [{"exact": f"want{MARKUP}", "name": f"check{MARKUP}"}]}],
    )
    page = visit(page_of(project, card))
    page.select_option("[name=category]", odd["category"])
    page.locator(".case summary").first.click()
    for place, lead in {
        "h1": "suite",
        ".case-name strong": "id",
        ".case-name .aside": "kind",
        "#s1-correctness": "kind",
        "#s1-conditions": "new",
        ".sides h3": "old",
        ".asked": "in",
        ".sides pre": "About in",
        ".checks": "check",
    }.items():
        expect(page.locator(place).first).to_contain_text(lead + MARKUP)
    expect(page.locator(".why").first).to_contain_text("want</script><script>alert(1)")
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


def test_a_long_list_comes_a_page_at_a_time_and_a_link_finds_any_case(visit, project):
    rows = [
        f"{variant},c{case},{trial},{variant == 'branch' or case < 60}"
        for variant in ("main", "branch")
        for case in range(120)
        for trial in range(2)
    ]
    file = project.write("results.csv", "\n".join(["variant,case,trial,passed", *rows]))
    page = visit(page_of(project, shiphold.compare(file)))
    expect(page.locator("output")).to_have_text("50 of 120 shown")
    page.get_by_role("button", name="Show more").click()
    assert len(listed(page)) == 100
    page.get_by_role("link", name="and 36 more").click()
    expect(page.locator("output")).to_have_text("50 of 60 shown")
    page.locator(".links a", has_text="c61").click()
    expect(page.locator(".case[open]")).to_contain_text("A results file holds no inputs")


def test_each_of_several_suites_has_its_own_cases(visit, project):
    matrix = {"models": ["old", "new"], "providers": [{"name": "east"}, {"name": "west"}]}
    cells = write_suite(project, suite="cells", variants=None, matrix=matrix, repeats=2)
    first = shiphold.gate(cells, matrix=True, out=project.folder / "cells")
    only = [{"id": name, "input": "q", "checks": RIGHT} for name in ("one", "two")]
    second = shiphold.run(write_suite(project, cases=only), out=project.folder / "alone")
    page = visit(page_of(project, [second, first]))
    expect(page.locator("#overview tbody th")).to_have_text(["cells", "shop"])
    expect(page.locator("#s1-matrix th")).to_have_text(["east", "west", "old", "new"])
    expect(page.locator("#s2 .case-name strong")).to_have_text(["one", "two"])
    page.select_option("#s1 [name=right]", label="old/west")
    expect(page.locator("#s1 .case-head span")).to_have_text(["Case", "old/east", "old/west"])


def test_a_sheet_is_laid_out_with_its_text_as_text(visit, project):
    points = [Estimate(0.9, 0.8, 0.95), Estimate(), Estimate(0.7, 0.6, 0.8)]
    chart = Chart(
        title="Nightly",
        labels=["Mon", MARKUP, "Wed"],
        lines=[Line(MARKUP, points)],
        unit="rate",
        levels={MARKUP: 0.75},
        events={2: MARKUP},
    )
    grid = Grid([("run", "verdict", MARKUP), (MARKUP, "ship", "92.5% (88–96)")], MARKUP)
    blocks = [Statement(f"`{MARKUP}`", MARKUP, "bad", MARKUP), grid, chart]
    sheet = Sheet(MARKUP, MARKUP, [Panel(MARKUP, blocks)])
    (file := project.folder / "sheet.html").write_text(sheet_page.render(sheet), encoding="utf-8")
    page = visit(file)
    for place in ("h1", "h2", ".statement code", "tbody th", ".key"):
        expect(page.locator(place)).to_have_text(MARKUP)
    expect(page.locator("td .badge.good")).to_have_text("ship")
    said = "90% (80% to 95%) at Mon, then 70% (60% to 80%) at Wed"
    expect(page.get_by_role("img", name=said)).to_be_visible()
    assert page.locator("path.line").get_attribute("d").count("M") == 2  # the gap is no line


def test_a_large_page_is_packed_unless_it_is_for_sharing(visit, project, monkeypatch):
    monkeypatch.setattr("shiphold.render.html.page.MOST_UNPACKED", 0)
    card = gate(project)
    shiphold.write_html(card, shared := project.folder / "shared.html", text=False)
    assert '"entries":[' in shared.read_text()
    page = visit(file := page_of(project, card))
    assert '"entries":[' not in file.read_text()
    page.locator(".case").first.wait_for()
    page.keyboard.type("/mistaken refund\n\n")
    expect(page.locator(".case[open] ins").first).to_have_text("mistaken")
