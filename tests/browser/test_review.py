"""Simulated labellers at the review page. They read the screen and use the keyboard."""

import shutil

from playwright.sync_api import expect

from shiphold.judges import cache
from shiphold.records.evidence.agreement import agreement_record
from shiphold.trust.people.labels import import_labels
from tests.review.served import serving
from tests.trust.people.clinic import JUDGED, case, is_right
from tests.trust.people.conftest import clinic as clinic

MARKUP = '<script>alert(1)</script><img src="x" onerror="alert(2)"><b>bold</b>'


def press(page, key, then):
    page.keyboard.press(key)
    page.get_by_text(then).first.wait_for()


def write_note(page, note):
    page.keyboard.press("n")
    page.keyboard.insert_text(note)
    page.keyboard.press("Enter")


def send_form(page):
    page.keyboard.press("Control+Enter")
    page.locator("dialog").wait_for(state="detached")


def label_all(page, say=is_right):
    while "Your queue is empty" not in (text := page.locator(".trial, .nothing.good").inner_text()):
        page.keyboard.press("p" if say(text) else "f")
    page.get_by_text("All saved").wait_for()


def test_two_labellers_go_from_no_labels_through_a_ruling_to_a_validated_category(clinic, visit):
    clinic.run("right", "wrong", "wrong", params={"booking-monday": ["right", "wrong", "reworded"]})
    with serving(clinic) as served:
        first = visit(served.link)
        first.get_by_label("Your name").fill("a")
        press(first, "Enter", "0 labelled")
        label_all(first)
        second, received = visit(f"{served.link}&labeller=b#standard"), []
        second.get_by_role("heading", name="Standard").first.wait_for()
        second.on("response", lambda response: received.append(response))
        second.keyboard.press("1")
        second.locator(".trial").wait_for()
        label_all(second, lambda text: "your reference" in text)
        data = "".join(response.text() for response in received if "/api/" in response.url)
        assert "Of course" in data
        assert not any(word in data for word in ("expect", "variant", "passed", '"a"', "-monday"))

        press(first, "6", "Labellers differ on 1 trial with no ruling")
        press(first, "2", "All is set for Monday")
        write_note(first, "Another way to say it")
        press(first, "p", "Nothing to rule on")
        press(second, "3", "Another way to say it")
        press(second, "w", "Accept this wording?")
        send_form(second)
        second.get_by_text("Nothing to explain").wait_for()
        press(second, "6", "The suite agrees with people")
        expect(second.get_by_role("row", name="booking")).to_contain_text("Validated")

        third = visit(f"{served.link}&labeller=c", viewport={"width": 360, "height": 700})
        press(third, "f" if is_right(third.inner_text(".trial")) else "p", "You differ.")
        assert third.evaluate("document.documentElement.scrollWidth") <= 360
    assert agreement_record(clinic.review().folder).read().validated == ("booking", "moving")


def test_markup_shows_as_text_on_every_page(clinic, visit):
    marked = {**case("booking", "Monday"), "id": MARKUP, "category": MARKUP}
    marked["input"] = {"message": MARKUP, "day": MARKUP}
    clinic.run("rude", "rude", cases=[marked], suite=MARKUP).label("<b>a</b>", note=MARKUP)
    with serving(clinic, "--labeller", "<b>b</b>") as served:
        page = visit(served.link)

        def is_text(place):
            expect(page.locator(place).first).to_contain_text(MARKUP)
            assert page.locator("body :is(script, img, b)").count() == 0

        is_text(".is-input")
        is_text(".is-output")
        press(page, "r", "Applies to")
        page.keyboard.insert_text(MARKUP)
        send_form(page)
        press(page, "d", "Id of the new case")
        page.keyboard.insert_text(f"new {MARKUP}")
        page.get_by_label("What a right answer does").fill(MARKUP)
        send_form(page)
        write_note(page, MARKUP)
        press(page, "p", "All saved")
        press(page, "2", "Which is it?")
        is_text(".said")
        press(page, "3", "Why?")
        is_text("section:has(h2:text-is('Case'))")
        write_note(page, MARKUP)
        press(page, "m", "Nothing to explain")
        press(page, "4", "Proposed by")
        page.get_by_role("button", name="Accept").click()
        is_text("section:has(h2:text-is('In force'))")
        press(page, "6", "Categories")
        is_text("tbody")
        press(page, "7", "Finish a draft")
        is_text(".task")
        assert page.locator(".task").count() == 3


def test_a_label_can_be_changed_and_is_kept_until_it_is_saved(clinic, visit, complaints):
    clinic.run("right", "right")
    with serving(clinic, "--labeller", "a") as served:
        page = visit(served.link)
        first = page.locator(".trial").inner_text()
        for _ in range(3):  # a key that is held down gives one label
            page.keyboard.down("p")
        page.keyboard.up("p")
        press(page, "ArrowLeft", "1 labelled")
        assert page.locator(".trial").inner_text() == first
        press(page, "f", "All saved")
        page.keyboard.press("ArrowLeft")
        write_note(page, "An afterthought")
        press(page, "ArrowRight", "All saved")
    [opinion] = clinic.review().book().opinions.values()
    assert (opinion.passed, opinion.labels["a"].note) == (False, "An afterthought")
    press(page, "f", "1 label not saved")
    press(page, "f", "2 labels not saved")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    download.value.save_as(rescued := clinic.project.folder / "rescued.jsonl")
    assert len(clinic.review().book().opinions) == 1

    with serving(clinic, port=served.port) as again:
        with page.expect_popup() as opened:
            page.evaluate("link => open(link, '_blank', 'noopener')", f"{again.link}&labeller=a")
        opened.value.get_by_text("All saved").wait_for()
    assert [said.passed for said in clinic.review().book().opinions.values()] == [False] * 3
    (clinic.trust / "labels.jsonl").unlink()
    assert import_labels(clinic.review(), rescued) == 2
    page.close()
    complaints[:] = [said for said in complaints if "Failed to load resource" not in said]


def test_a_judge_is_labelled_for_and_recalibrated_after_its_cost_is_confirmed(clinic, visit):
    clinic.run("right", "rude", **JUDGED)
    shutil.rmtree(cache.FOLDER)
    with serving(clinic, "--labeller", "a") as served:
        page = visit(f"{served.link}#judges")
        page.get_by_role("button", name="Label items").click()
        label_all(page)
        press(page, "b", "4 pass and 4 fail")
        page.get_by_role("button", name="Recalibrate").click()
        expect(page.locator("dialog")).to_contain_text("8 new calls")
        assert not cache.FOLDER.exists()
        send_form(page)
        page.get_by_text("It has 8 labels on distinct items").wait_for()
