"""An evaluation from start to end, and the folder that it leaves."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

from facemend.datasets import tables
from facemend.errors import FacemendError
from facemend.evaluation import closeups, contenders, finding, page, protocols, steering
from facemend.evaluation.editing import editing_sheet
from facemend.evaluation.fills import score_fills
from facemend.evaluation.frechet import Dino
from facemend.evaluation.geometry import score_geometry
from facemend.evaluation.page import Section
from facemend.files import atomic, refuse_existing
from facemend.models.catalogue import load_model
from facemend.progress import shown

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Evaluation:
    data: Path
    models: Sequence[str] = ("mend",)
    outputs: Sequence[Path] = ()  # Folders of other tools' fills.
    holes: Sequence[str] = protocols.DEFAULT
    split: str = "val"
    limit: int | None = None
    aligned: bool = False
    seed: int = 0
    frechet: bool = False
    lpips: bool = True

    def write(self, tasks: Sequence[str], report: Path, overwrite: bool = False) -> list[Section]:
        """Write report.html, report.json and the sheets into the folder `report`."""
        known = {
            "fill": self._fills,
            "geometry": self._geometry,
            "finder": self._finder,
            "editing": self._editing,
            "steering": self._steering,
            "portraits": self._portraits,
            "groups": self._groups,
        }
        if unknown := [task for task in tasks if task not in known]:
            raise FacemendError(f"there is no task {unknown[0]!r}; choose from {', '.join(known)}")
        refuse_existing(report / "report.json", overwrite)
        sections = [section for task in dict.fromkeys(tasks) for section in known[task]()]
        for section in sections:
            if section.sheet:
                with atomic(report / f"{section.name}.png") as scratch:
                    section.sheet.save(scratch, "PNG", compress_level=1)
        method = {"format": FORMAT_VERSION, "split": self.split, "faces": len(self._faces), "seed": self.seed}
        figures = {each.name: {"title": each.title, "rows": each.table} for each in sections if each.table}
        texts = {"html": page.render(sections, method), "json": json.dumps(method | {"tables": figures}, indent=2)}
        for suffix, text in texts.items():
            with atomic(report / f"report.{suffix}") as scratch:
                scratch.write_text(text, encoding="utf-8")
        return sections

    def export_holes(self, folder: Path, overwrite: bool = False) -> None:
        refuse_existing(folder / "images", overwrite)
        contenders.export_holes(self._cases(), folder)

    @cached_property
    def _faces(self) -> list[tables.FaceRow]:
        return tables.read_faces(self.data, self.split)[: self.limit]

    @cached_property
    def _protocols(self) -> list[protocols.Protocol]:
        return protocols.choose(self.holes, self._faces, self.aligned)

    @cached_property
    def _portrait_files(self) -> list[Path]:
        return sorted(self.data.glob("portraits/*.jpg"))[: self.limit]

    def _cases(self) -> Iterator[protocols.Case]:
        for index, face in enumerate(shown(self._faces, "faces")):
            yield from protocols.cases(face, index, self._protocols, self.seed)

    def _way(self, aligned: bool) -> str:
        return "aligned" if aligned else "through the search"

    def _fills(self) -> Iterator[Section]:
        rivals = {name: contenders.contender(name) for name in self.models}
        rivals |= {f"{folder}/": contenders.outputs_in(folder) for folder in self.outputs}
        scores = score_fills(self._cases(), rivals, Dino() if self.frechet else None, self.lpips)
        for each in self._protocols:
            title = f"{each.name}: {each.size} px, {self._way(each.aligned)}"
            yield Section(each.name, title, scores.means[each.name], scores.sheets[each.name])

    def _geometry(self) -> Iterator[Section]:
        for index, name in enumerate(self.models):
            table = score_geometry(shown(self._faces, "geometry"), name, aligned=self.aligned)
            yield Section(f"geometry-{index}", f"geometry of {name}, {self._way(self.aligned)}", table)

    def _finder(self) -> Iterator[Section]:
        photos = tables.read_photos(self.data, self.split)[: self.limit]
        for index, name in enumerate(self.models):
            in_photos = finding.photo_trials(shown(photos, "photos"), load_model(name), self.seed)
            in_portraits = finding.portrait_trials(
                shown(self._portrait_files, "portraits"), load_model(name), self.seed
            )
            yield Section(f"finder-{index}", f"finder of {name}", finding.tally(chain(in_photos, in_portraits)))

    def _editing(self) -> Iterator[Section]:
        for index, name in enumerate(self.models):
            sheet = editing_sheet(self._faces, load_model(name), self.seed)
            yield Section(f"editing-{index}", f"{name} under edited geometry", sheet=sheet)

    def _steering(self) -> Iterator[Section]:
        pairs = list(steering.pairs(tables.read_faces(self.data, self.split)))[: self.limit]
        for index, name in enumerate(self.models):
            model = load_model(name)
            table = steering.score_obedience(shown(self._faces, "edits"), model)
            yield Section(f"obedience-{index}", f"edits by {name}", table)
            if model.painter.takes_guide:
                table = steering.score_references(shown(pairs, "references"), model, self.seed)
                yield Section(f"references-{index}", f"{name} with a reference", table)
                table = steering.score_symmetry(shown(self._faces, "eyes"), model)
                yield Section(f"symmetry-{index}", f"colour error of {name} in a hidden eye", table)

    def _portraits(self) -> Iterator[Section]:
        if not self._portrait_files:
            raise FacemendError(f"{self.data / 'portraits'}: holds no .jpg files")
        for index, name in enumerate(self.models):
            table = closeups.score_portraits(shown(self._portrait_files, "portraits"), load_model(name))
            yield Section(f"portraits-{index}", f"{name} on large portraits", table)

    def _groups(self) -> Iterator[Section]:
        if not any(face.columns.get("group") for face in self._faces):
            raise FacemendError(f"{self.data}: no face of {self.split} has a value in the column group")
        for index, name in enumerate(self.models):
            table = closeups.score_groups(shown(self._faces, "groups"), load_model(name))
            yield Section(f"groups-{index}", f"{name} by group", table)
