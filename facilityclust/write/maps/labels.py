"""What places are called on a map."""

from facilityclust.model.columns import LazyColumns
from facilityclust.model.places import Places
from facilityclust.runtime.arrow import from_numpy
from facilityclust.write.words import label


def labels_of(places: Places) -> list[str]:
    """Ids, after the names where the file has some. A large file's whole columns are never converted."""
    if (records := places.records) is None:
        return list(places.ids)
    rows = places.row_numbers
    ids = places.ids if records.ids is None else records.ids.take(from_numpy(rows)).to_pylist()
    column = next((name for name in records.extras if name.casefold() == "name"), None)
    if column is None:
        return list(ids)
    names = records.columns.texts_at(column, rows) if isinstance(records.columns, LazyColumns) else places[column]
    return list(map(label, names, ids))
