"""Reading a file or project, or trying a recipe, as one job. The tab changes only if all of it works."""

from copy import deepcopy
from dataclasses import dataclass, replace

from dbscan_explorer import limits
from dbscan_explorer.data.sources import Source, Upload
from dbscan_explorer.defaults.space import resolve_space
from dbscan_explorer.errors import InputError
from dbscan_explorer.features.preparing import unreduced
from dbscan_explorer.read_options import ReadOptions
from dbscan_explorer.recipe import Recipe
from dbscan_explorer.recipe_file import is_recipe
from dbscan_explorer.state.dataset import Dataset
from dbscan_explorer.state.links import Link, with_settings
from dbscan_explorer.state.project import is_project, open_project

READING_FACTOR = 4  # reading holds the file, its cells and its numbers


@dataclass(frozen=True, eq=False)
class Reading:
    source: Source
    before: Dataset | None = None  # an earlier reading of the same file, whose choices carry over
    recipe: Recipe | None = None
    recipe_name: str = ""
    at_start: bool = False  # the app was started with this file, so it shows nothing else first
    unchecked: bool = False  # open it even if its first columns cannot be clustered
    link: Link | None = None  # one to this shared file, whose settings are still to be taken

    @property
    def is_project(self) -> bool:
        return isinstance(self.source, Upload) and not self.source.parts and is_project(self.source.data)

    @property
    def name_for_notice(self) -> str:
        """Of a recipe or a project. A table has none, since the sidebar tells how it was read."""
        return self.source.name if isinstance(self.source, Upload) and self.is_project else self.recipe_name

    def needs(self) -> int:
        return READING_FACTOR * len(self.source.data) if isinstance(self.source, Upload) else 0

    def read(self) -> tuple[Dataset, str]:
        """The data, and the notice of what its link had to ignore."""
        dataset = self._read()
        if not self.before or dataset.table is not self.before.table:
            limits.check_memory(sum(dataset.sizes.values()))
        link = deepcopy(self.link)  # taking its fields uses it up, and a reload runs the job again
        return (with_settings(link, dataset), link.notice()) if link else (dataset, "")

    def _read(self) -> Dataset:
        if isinstance(self.source, Upload):
            if self.is_project:
                return _from_project(self.source)
            if projects := [name for name, data in self.source.files() if is_project(data)]:
                raise InputError(f"{projects[0]} is a project. Open it by itself.")
            if recipes := [name for name, data in self.source.files() if is_recipe(data)]:
                raise InputError(
                    f"{recipes[0]} is a recipe. Open a table, and then drop one recipe on the page."
                )
        dataset = self.before
        if dataset is None or dataset.source != self.source:
            dataset = Dataset.open(self.source)
            dataset = inherited(dataset, self.before) if self.before else dataset
        space = (self.recipe or resolve_space(dataset.table, dataset.kept.for_space)).space
        if not self.unchecked:
            unreduced(dataset.table, space)
        return dataset.adopt(self.recipe) if self.recipe else dataset


def _from_project(project: Upload) -> Dataset:
    """The file in a shared project is shared too, and a link may say to read it in another way."""
    dataset = open_project(project.data).dataset
    if not (project.shared and isinstance(dataset.source, Upload)):
        return dataset
    file = replace(dataset.source, shared=project.shared)
    if project.options in (ReadOptions(), file.options):
        return replace(dataset, source=file)
    return Dataset.open(replace(file, options=project.options))


def inherited(new: Dataset, old: Dataset) -> Dataset:
    """The new data with the old one's choices, unless they do not fit it, as when a filter leaves no row."""
    heir = new.inherit(old)
    try:
        resolve_space(heir.table, heir.kept.for_space)
    except InputError:
        return replace(heir, kept=new.kept)
    return heir
