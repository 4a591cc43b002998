"""The sidebar of the pages that work on the tab's dataset."""
