"""What ESA's SNAP says about each band, in the DIMAP document that it puts in a TIFF tag."""

from xml.etree import ElementTree

TAG = 65000
START, END = "<Image_Interpretation>", "</Image_Interpretation>"


def items(document: str, count: int) -> list[dict[str, str]]:
    """Return each band's name, unit and no-data value under GDAL's keys, or nothing."""
    # The rest of the document can be megabytes of orbits, and could declare entities.
    start, end = document.find(START), document.find(END)
    if not 0 <= start < end:
        return []
    try:
        bands = ElementTree.fromstring(document[start:end] + END).findall("Spectral_Band_Info")
    except ElementTree.ParseError:
        return []
    if len(bands) != count:  # A band that SNAP computes on demand may not have been written.
        bands = [band for band in bands if band.findtext("VIRTUAL_BAND") != "true"]
    if len(bands) != count:
        return []
    return [
        {
            "description": band.findtext("BAND_NAME", ""),
            "unittype": band.findtext("PHYSICAL_UNIT", ""),
            "nodata": band.findtext("NO_DATA_VALUE", "")
            if band.findtext("NO_DATA_VALUE_USED") == "true"
            else "",
        }
        for band in bands
    ]
