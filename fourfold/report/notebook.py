"""A result that prints as its main findings, at a prompt and in a notebook."""

from dataclasses import dataclass

from fourfold.records.result import Result
from fourfold.report import sentences
from fourfold.report.rendering import render


@dataclass(frozen=True, kw_only=True, repr=False)
class Run(Result):
    def __repr__(self) -> str:
        finding = sentences.lead(self) if self.best else self.reason
        return f"{self.name}: {self.status.replace('_', ' ')}. {finding}\nFiles in {self.run_dir}"

    def _repr_html_(self) -> str:
        return render("notebook.html", result=self)
