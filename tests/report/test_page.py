"""The page in a real browser, opened without its directory, with HTML, TeX and shell in names."""

import gzip
import re
import shutil
import subprocess
from io import BytesIO

import pandas as pd
import pytest
import yaml
from playwright.sync_api import sync_playwright

from spikebench import simulate_counts
from tests.helpers import TINY_CONFIG, read, run_workflow

STUDY = "<img src=x onerror=alert(1)> $\\bad{ $(touch x)"
SAMPLE = "</td><script>alert(2)</script>"
FEATURE = "</script><script>alert(3)</script>"
CUSTOM_SOURCE = """
def reject_six(data, design):
    if len(data.samples) == 6:
        raise ValueError("<i>too few</i>")
    return data.counts.sum(axis=0)
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    directory = tmp_path_factory.mktemp("page")
    experiment = simulate_counts(1, {"transcripts": 600}, global_shift=0.5)
    counts = experiment.transcripts[experiment.samples.index]
    ranked = counts[:-92].sum(axis=1).sort_values().index
    counts.insert(0, "gene_name", pd.Series({ranked[0]: "Ins1", ranked[-2]: "Gins1"}))
    counts.rename(index={ranked[-1]: FEATURE}, columns={"A1": SAMPLE}).to_csv(
        directory / "counts.csv"
    )
    experiment.samples[["condition"]].rename({"A1": SAMPLE}).to_csv(directory / "samples.csv")
    (directory / "custom.py").write_text(CUSTOM_SOURCE)
    swept = {
        "experiments": 2,
        "sweep": {"replicates": [3, 5, 30]},
        "methods": ["voom+total", "voom+alr", "voom+strict"],
    }
    dataset = {"samples": "samples.csv", "counts": "counts.csv", "methods": ["voom", "voom+tmm"]}
    config = TINY_CONFIG | {
        "studies": {STUDY: {"experiments": 2, "global_shift": 2}, "swept": swept},
        "datasets": {"<b>real</b>": dataset},
        "custom": {"normalizations": {"strict": {"function": f"{directory}/custom.py:reject_six"}}},
    }
    run_workflow(directory, config)
    return directory / "results"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, results, tmp_path):
    page = browser.new_page(viewport={"width": 1366, "height": 800}, offline=True)
    events = []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda argument: events.append(argument))
    local = "file:", "data:", "blob:"
    page.on("request", lambda request: request.url.startswith(local) or events.append(request))
    page.goto(f"file://{shutil.copy(results / 'report.html', tmp_path)}")
    yield page
    page.close()
    assert events == []


def get_column(page, label, heading):
    table = page.get_by_role("region", name=label, exact=True)
    index = table.locator("th").all_text_contents().index(heading) + 1
    return table.locator(f"tbody tr:visible td:nth-child({index})").all_text_contents()


def download(page, link):
    with page.expect_download() as event:
        link.click()
    return event.value.path().read_bytes()


def read_result(results, name):
    return read(next(results.glob(f"datasets/*/{name}.tsv"))).set_index("target_id")


def test_page_escapes_names(page, results):
    assert page.locator("#studies h3").all_inner_texts() == [STUDY, "swept"]
    assert page.get_by_role("heading", name="Verdict on <b>real</b>").is_visible()
    assert page.get_by_role("cell", name=SAMPLE, exact=True).count() == 2
    assert STUDY in page.title()
    assert page.evaluate(
        "document.images.length > 8 && [...document.images].every(i => i.naturalWidth)"
    )
    assert not (results.parent / "x").exists()


def test_scores_sort_and_filter(page):
    calls = list(map(float, get_column(page, "Scores", "calls")))
    for descending in (False, True):
        page.locator("#scores").get_by_text("calls", exact=True).click()
        actual = list(map(float, get_column(page, "Scores", "calls")))
        assert actual == sorted(calls, reverse=descending)
    page.get_by_label("Filter").fill("swept ALR")
    assert get_column(page, "Scores", "method") == ["voom+alr"] * 3
    page.get_by_label("Filter").fill("swept voom+alr, voom+total")
    assert sorted(get_column(page, "Accuracy", "method")) == ["voom+alr"] * 3 + ["voom+total"] * 3
    for text in ("replicates = 3", "replicates per group 3", "replicates per group = 3", "3"):
        page.get_by_label("Filter").fill(text)
        assert get_column(page, "Scores", "setting") == ["replicates per group = 3"] * 2


def test_chosen_pair_shows_its_paired_difference(page, results):
    expected = read(results / "differences.tsv").query(
        "method == 'voom+total' and other == 'voom+alr'"
    )
    expected = expected.filter(like="signed_sensitivity").to_numpy() * 100
    pair = ["voom+total", "voom+alr"]
    for methods, values in ((pair, expected), (pair[::-1], -expected[:, [0, 2, 1]])):
        for select, method in zip(page.locator("#differences select").all(), methods, strict=True):
            select.select_option(method)
        cells = get_column(page, "Paired differences", "sensitivity")
        assert len(cells) == len(values) >= 3
        for cell, row in zip(cells, values, strict=True):
            actual = list(map(float, re.findall(r"[-+]?[\d.]+", cell)))
            assert actual == pytest.approx(row[: 3 if row[2] > row[1] else 1], abs=0.051)


def test_search_shows_feature_with_its_counts_for_each_method(page, results):
    page.get_by_label("Search").fill(FEATURE.upper())
    for method in ("voom+anchored", "voom+tmm"):
        page.locator("select[name=method]").select_option(method)
        assert get_column(page, "Top features", "target id") == [FEATURE]
        (actual,) = get_column(page, "Top features", "log2fc")
        assert float(actual) == pytest.approx(
            read_result(results, method)["log2fc"][FEATURE], abs=0.006
        )
    counts = read_result(results, "normalized_counts").loc[FEATURE]
    assert get_column(page, "Counts", "group") == ["A", "B"]
    assert f"B2:\xa0{counts['B2']:,.0f};" in get_column(page, "Counts", "samples")[1]


def test_search_distinguishes_filtered_from_unknown_feature(page):
    page.get_by_label("Search").fill("Ins1 Inz1")
    message = page.locator(".features output").inner_text()
    assert "Ins1 was not tested, because it has too few counts" in message
    assert "Inz1 is not a name or an ID in the input" in message
    assert get_column(page, "Top features", "name") == ["Gins1"]


def test_top_table_sorts_all_features_and_shows_increases(page, results):
    table = read_result(results, "voom+anchored").query("role == 'endogenous'")
    page.locator("select[name=direction]").select_option("increases")
    assert min(map(float, get_column(page, "Top features", "log2fc"))) >= 0
    page.locator("select[name=direction]").select_option("all changes")
    page.locator(".features").get_by_text("log2fc", exact=True).click()
    assert get_column(page, "Top features", "target id") == list(
        table["log2fc"].nsmallest(15).index
    )


def test_page_links_work_without_the_results_directory(page, results):
    links = page.evaluate(
        "[...document.links].map(link => [link.getAttribute('href'), link.download])"
    )
    for href, _ in links:
        assert page.locator(href).count() == 1 if href[0] == "#" else href.startswith("data:")
    names = {name.removesuffix(".gz") for _, name in links}
    assert {path.name for path in results.glob("figures/*.[pt][ds][fv]")} <= names
    for name in ("overview.pdf", "overview.tsv", "spike_ins_"):
        link = page.locator(f"a[download^='{name}']").last
        content, name = download(page, link), link.get_attribute("download")
        content = gzip.decompress(content) if name.endswith(".gz") else content
        assert content == (results / "figures" / name.removesuffix(".gz")).read_bytes()
    actual = pd.read_table(
        BytesIO(download(page, page.locator(".features .download"))), index_col=0
    )
    expected = read_result(results, "voom+anchored")
    assert list(actual.index) == list(expected.index)
    assert list(actual["qvalue"]) == pytest.approx(list(expected["qvalue"]), rel=1e-3, nan_ok=True)


def test_figures_are_whole_from_tablet_to_wide_screen(page):
    script = """[...document.images].filter(image => {
        const [box, frame] = [image, image.parentElement].map(e => e.getBoundingClientRect());
        return box.right > Math.min(frame.right, innerWidth) + 1 || box.width < 400;
    }).map(image => image.alt)"""
    for width in (768, 1024, 1366, 2560):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(script) == []


def test_phone_shows_score_next_to_method_and_setting(page):
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    cells = page.locator("#scores tbody").first.locator("tr").last.locator("td:visible")
    context = cells.first.evaluate("cell => getComputedStyle(cell, '::after').content")
    assert context == '"swept, replicates per group = 30"'
    for score in (cells.nth(1), cells.last):
        score.scroll_into_view_if_needed()
        method, box = cells.first.bounding_box(), score.bounding_box()
        assert 0 <= method["x"] < method["x"] + method["width"] <= box["x"] + 1
        assert box["x"] + box["width"] <= 375


def test_print_layout_cuts_nothing_off(page):
    page.set_viewport_size({"width": 700, "height": 1000})  # A4, less its margins.
    page.emulate_media(media="print")
    assert page.locator("#config").evaluate("element => element.checkVisibility()")
    script = """[...document.querySelectorAll('.scroll, .image, pre')]
        .filter(e => e.scrollHeight > e.clientHeight + 1 || e.scrollWidth > e.clientWidth + 1)
        .map(e => e.ariaLabel ?? e.tagName)"""
    assert page.evaluate(script) == []


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext on PATH")
def test_pdf_repeats_table_headings_on_each_page(page):
    page.evaluate("""() => {
        const body = document.querySelector('#scores tbody');
        const row = body.rows[0].cloneNode(true);
        row.cells[0].textContent = 'marker';
        for (let count = 0; count < 120; count++) body.append(row.cloneNode(true));
    }""")
    output = subprocess.check_output(
        ["pdftotext", "-layout", "-", "-"], input=page.pdf(format="A4")
    )
    pages = [text for text in output.decode().split("\f") if "marker" in text]
    assert len(pages) > 2
    assert all(re.search(r"method +study +setting +FDR", text) for text in pages)
    assert "total seconds" in output.decode()


def test_failed_method_is_shown_with_its_cause(page):
    page.get_by_role("link", name="see why").click()
    cells = page.locator("#failures td").all_inner_texts()
    assert cells[:3] == ["voom+strict", "swept", "2"]
    assert "<i>too few</i>" in cells[3]


def test_embedded_config_reproduces_scores_in_another_directory(page, results, tmp_path):
    assert str(results.parent) not in (results / "report.html").read_text()
    config = yaml.safe_load(download(page, page.get_by_role("link", name="resolved_config.yaml")))
    assert config == yaml.safe_load(page.locator("#config").text_content())
    for name in ("samples.csv", "counts.csv", "custom.py"):
        shutil.copy(results.parent / name, tmp_path)
    run_workflow(tmp_path, config, "results/scores.tsv")
    assert (tmp_path / "results/scores.tsv").read_bytes() == (results / "scores.tsv").read_bytes()
