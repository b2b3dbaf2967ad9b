"""The ground in bands, the buildings and the hops, in the report and in the picture."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from playwright.sync_api import expect

import facilityclust
from facilityclust.write.maps.bands import UNKNOWN, bands_for

FIELD = """
import numpy as np
from facilityclust import Backdrop, CostMap, CostModel, hookimpl

class Field(CostModel):
    name = "field"
    unit = "dB"

    def matrix(self, sites, points):
        return sites.distances(points)

    def cost_map(self, service):
        x0, y0 = service.facilities.x[:, None], service.facilities.y[:, None]
        return CostMap(lambda x, y: np.where(x < -20, np.nan, np.hypot(x - x0, y - y0).min(axis=0)), -40)

    def backdrop(self):
        return Backdrop("Ours", buildings=lambda x, y: 9.0 * ((abs(x - 20) < 3) & (abs(y - 20) < 3)))

@hookimpl
def facilityclust_costs():
    return [Field]
"""
KEY = ["−50 or more", "−50 to −60", "−60 to −70", "−70 to −80", "−80 to −90", "not covered: below −90", "building"]
CHAIN = """
demand = { file = "d.csv", crs = "planar" }
facilities = { k = 1, sites = "sites.csv" }
backhaul = { to = "fibre.csv", limit = 55, cost = { model = "distance" } }
"""


@pytest.fixture
def field(put):
    """One mast at the origin, whose loss is the distance, and covers up to 50."""
    put("d.csv", "id,x,y\na,5,0\nb,30,30\nc,70,0\nd,-30,-30\n")
    put("sites.csv", "id,x,y\nm,0,0\n")
    scenario = 'demand = { file = "d.csv", crs = "planar" }\ncost.model = "field"\n'
    scenario += 'facilities = { k = 1, sites = "sites.csv", limit = 50, objective = "coverage" }'
    return facilityclust.run(put("s.toml", scenario), plugins=[put("field.py", FIELD)])


@pytest.fixture
def chain(put):
    """The mast reaches the fibre far to the west by one relay."""
    put("d.csv", "id,x,y\na,100,0\nb,100,5\n")
    put("sites.csv", "id,x,y\nmast,100,0\n<b>hill,50,0\n")
    put("fibre.csv", "id,x,y\npop,20,40\nfar,9000,0\n")
    return facilityclust.run(put("s.toml", CHAIN))


def test_bands_end_at_the_limit_which_is_itself_covered():
    bands = bands_for(np.linspace(100, 150, 51), 145, "dB", None)
    assert bands.title == "Loss (dB)"
    labels = [bands.key[at].label for at in bands.of(np.array([0, 105.1, 145, 145.1, np.inf]))]
    assert labels == ["105 or less", "105 to 115", "135 to 145", "not covered: over 145", "not covered: over 145"]
    assert bands.of(np.array([np.nan])) == UNKNOWN


def test_without_a_limit_only_unreached_ground_is_not_covered():
    bands = bands_for(np.linspace(0, 20, 21), None, "minutes", None)
    labels = [bands.key[at].label for at in bands.of(np.array([0, 1e6, np.inf]))]
    assert labels == ["5 or less", "over 20", "not reached"]


@pytest.mark.parametrize("paid", [[], [0.0], [7.0, 7.0], [np.inf, np.nan], [200.0]])
@pytest.mark.parametrize("limit", [None, 0, 0.3, 120])
def test_any_plan_has_rising_bands_with_a_swatch_for_each(paid, limit):
    bands = bands_for(np.array(paid), limit, "km", None)
    assert (np.diff(bands.edges) > 0).all() and bands.edges[0] >= 0
    assert len({swatch.label for swatch in bands.key}) == len(bands.edges) + 1


def test_the_picture_paints_each_spot_in_the_colour_that_its_key_gives(field):
    ax = field.plot(Figure().add_subplot())
    (key,) = (each for each in ax.artists if isinstance(each, Legend))
    colours = {text.get_text(): patch.get_facecolor() for text, patch in zip(key.texts, key.get_patches(), strict=True)}
    assert list(colours) == KEY and key.get_title().get_text() == "Signal (dBm)"

    def colour(image, x, y):
        west, east, south, north = image.get_extent()
        pixels = np.asarray(image.get_array())
        return pixels[
            int((north - y) / (north - south) * len(pixels)), int((x - west) / (east - west) * pixels.shape[1])
        ]

    signal, buildings = ax.images
    for spot, label in ((5, 0), KEY[0]), ((0, 25), KEY[2]), ((47, 0), KEY[4]), ((53, 0), KEY[5]):
        assert colour(signal, *spot) / 255 == pytest.approx(colours[label])
    assert colour(buildings, 20, 20) / 255 == pytest.approx(colours["building"])
    assert not colour(signal, -25, 0).any() and not colour(buildings, 20, -20).any()


def test_the_report_has_the_same_key_and_each_entry_hides_its_image(field, browse):
    field.write("plan")
    page = browse()
    key = page.locator("#map-chart .legend2")
    assert key.locator(".legend2text").all_text_contents() == KEY
    images = page.locator("#map-chart image")
    expect(images).to_have_count(2)
    key.locator(".legend2toggle").first.click()
    expect(images).to_have_count(1)
    key.locator(".legend2toggle").first.click()
    expect(images).to_have_count(2)


def test_the_report_lists_and_draws_the_hops(chain, browse):
    chain.write("plan")
    page = browse()

    def rows(key):
        return [row.locator("td").all_inner_texts() for row in page.locator(f"#{key} tbody tr").all()]

    assert rows("hops") == [["mast", "<b>hill", "50", "50"], ["<b>hill", "pop", "50", "50"]]
    assert [row[:2] for row in rows("facilities")] == [["mast", "facility"], ["<b>hill", "relay"]]
    expect(page.locator(".cards")).to_contain_text("at most 2 hops to the fibre")
    traces = {each.get("name"): each for each in page.evaluate("document.getElementById('map-chart').data")}
    assert (traces["facilities"]["x"], traces["relays"]["x"], traces["fibre"]["x"]) == ([100], [50], [20, 9000])
    assert "hops" in traces
    # The fibre in use is in view, and the other is not.
    west, east = page.evaluate("document.getElementById('map-chart').layout.xaxis.range")
    assert west < 20 and east < 9000


def test_the_picture_draws_the_hops_and_keeps_them_in_view(chain):
    ax = chain.plot(Figure().add_subplot())
    drawn = {each.get_label(): each for each in ax.collections}
    assert [each.tolist() for each in drawn["Hop"].get_segments()] == [[[100, 0], [50, 0]], [[50, 0], [20, 40]]]
    assert drawn["Relay"].get_offsets().tolist() == [[50, 0]]
    assert ax.get_xlim()[0] < 20 and ax.get_xlim()[1] < 9000 and ax.get_ylim()[1] > 40
    assert {"pop", "<b>hill", "mast"} <= {text.get_text() for text in ax.texts}


def test_the_hops_are_listed_without_positions(cli, put, browse):
    put("d.csv", "id\na\n")
    put("sites.csv", "id\nmast\nhill\n")
    put("fibre.csv", "id\npop\n")
    put("trips.csv", "site,demand,cost\nmast,a,1\n")
    put("hops.csv", "site,demand,cost\nmast,hill,2\nhill,mast,3\nhill,pop,4\npop,hill,4\n")
    scenario = """
    demand = { file = "d.csv", crs = "planar" }
    cost = { model = "matrix", file = "trips.csv" }
    facilities = { k = 1, sites = "sites.csv" }
    backhaul = { to = "fibre.csv", cost = { model = "matrix", file = "hops.csv" } }
    """
    cli("run", put("s.toml", scenario))
    page = browse()
    assert page.locator("#hops td").all_inner_texts() == ["mast", "hill", "3", "hill", "pop", "4"]
    expect(page.locator("#map")).to_have_count(0)
