"""Reading a page, and writing the warehouse's figures as a page should."""

_OUT_OF_SIGHT = """() => [...document.querySelectorAll("nav a, th, td, dd, .controls *, .main-svg, .scroll")]
    .filter((node) => node.checkVisibility())
    .filter((node) => node.getBoundingClientRect().right > document.body.getBoundingClientRect().right + 1
        || (node.matches("td, dd, .scroll") && node.scrollWidth > node.clientWidth + 1))
    .map((node) => node.outerHTML.slice(0, 100))"""


def drawn(page):
    page.evaluate("typeof drawing === 'undefined' || drawing")


def traces(page, description):
    drawn(page)
    found = page.get_by_role("img", name=description, exact=True).evaluate("chart => chart.data")
    return {trace.get("name"): trace for trace in found}


def press(page, label):
    page.get_by_role("button", name=label).first.dispatch_event("click")


def figures(page):
    return dict(zip(page.locator("dt").all_inner_texts(), page.locator("dd").all_inner_texts(), strict=True))


def cells(page, table):
    rows = page.locator(f"{table} tbody tr:visible")
    return rows.evaluate_all("rows => rows.map((row) => [...row.cells].map((c) => c.innerText.trim()))")


def clock_at(time):
    """A script that sets the reader's clock."""
    return f"Date.now = () => Date.parse('{time}') + performance.now();"


def come_back(page, time):
    page.evaluate(f"() => {{ {clock_at(time)} document.dispatchEvent(new Event('visibilitychange')); }}")


def cut_off(page, width=None):
    """What reaches beyond the screen or its own box."""
    if width:
        page.set_viewport_size({"width": width, "height": 900})
    page.wait_for_function(
        """[...document.querySelectorAll('.js-plotly-plot')]
        .every((chart) => Math.abs(chart.querySelector('svg').clientWidth - chart.clientWidth) < 2)"""
    )
    page.evaluate(
        "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done))))"
    )
    return page.evaluate(_OUT_OF_SIGHT)


def cut_off_on_paper(page):
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    found = page.evaluate(_OUT_OF_SIGHT)
    page.emulate_media(media="screen")
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    return found


def column(warehouse, query):
    return [row[0] for row in warehouse.query(query)]


def number(value, form):
    return format(value, form).replace("-", "\N{MINUS SIGN}")


def percent(value, digits=2):
    return number(value, f".{digits}%")


def amount(money, share, digits=2):
    return f"{number(money, ',.0f')} {percent(share, digits)}"


def spelt(day):
    return f"{day.day} {day:%b %Y}"
