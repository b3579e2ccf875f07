"""What REST takes. The library checks what the values mean."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from antecede.search.filters import MAX_FILTER_VALUES
from antecede.server import limits
from antecede.server.shelf import PUBLIC

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9 ._-]{0,62}$"

Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]
Id = Annotated[str, StringConstraints(min_length=1, max_length=limits.ID_CHARACTERS)]
Text = Annotated[str, StringConstraints(max_length=limits.TEXT_CHARACTERS)]
Word = Annotated[str, StringConstraints(max_length=1_000)]
Values = Word | Annotated[list[Word], Field(max_length=MAX_FILTER_VALUES)] | None
TableFormat = Literal["csv", "xlsx", "parquet", "dta", "json", "jsonl"]


class Shape(BaseModel):
    # A misspelt filter that was ignored would give a wrong answer that looks right.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    def given(self, *leaving_out: str) -> dict[str, Any]:
        """As the library's keyword arguments. What was not sent keeps the library's default."""
        return self.model_dump(exclude_unset=True, exclude_none=True, exclude={"corpora", *leaving_out})


class OnCorpora(Shape):
    corpora: list[Name] = Field(
        [PUBLIC], min_length=1, max_length=4, description="`public`, your own, or several to be read as one."
    )


class Filters(Shape):
    before: Word | None = Field(None, description="The cut-off: published strictly earlier.", examples=["2019-03-14"])
    after: Word | None = None
    kind: Values = None
    office: Values = None
    classification: Values = None
    owner: Values = None
    inventor: Values = None
    must: Values = None
    without: Values = None


class Filtered(Filters, OnCorpora):
    pass


class Ranked(Filtered):
    top: int = Field(10, ge=1, le=limits.TOP)
    ranking: Literal["learned", "vector", "keyword"] | None = None
    every_member: bool = False


class Search(Ranked):
    """One of `text`, `like` and `vector`, or only filters."""

    text: Text | None = None
    like: Id | None = Field(None, description="A stored document, whose own date is the cut-off.")
    vector: list[float] | None = Field(None, max_length=16_384)
    any_date: bool = False
    relevant: list[Id] = Field([], max_length=100)
    not_relevant: list[Id] = Field([], max_length=1_000)
    excerpts: bool = Field(False, description="Give the first 100 hits their best passage, with shared words marked.")

    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "cooling a battery with a boiling liquid"}]})


class Parts(Shape):
    """A `title` with an `abstract`, or a `text`."""

    id: Id | None = None
    title: Text | None = None
    abstract: Text | None = None
    text: Text | None = None

    @model_validator(mode="after")
    def _one_body(self) -> Self:
        if self.abstract and self.text:
            raise ValueError("give abstract or text, not both")
        return self

    @property
    def pair(self) -> tuple[str | None, str | None]:
        return self.title, self.abstract or self.text


def _within_batch(texts: list[Parts]) -> None:
    if sum(len(part or "") for parts in texts for part in parts.pair) > limits.BATCH_CHARACTERS:
        raise ValueError(f"the texts may have {limits.BATCH_CHARACTERS:,} characters in all")


class Texts(Shape):
    texts: list[Parts] = Field(
        min_length=1, max_length=limits.TEXTS, examples=[[{"title": "Gear pump"}, {"text": "oil"}]]
    )

    @model_validator(mode="after")
    def _not_too_long(self) -> Self:
        _within_batch(self.texts)
        return self


class Batch(Ranked):
    queries: list[Parts] = Field(min_length=1, max_length=limits.TEXTS, examples=[[{"id": "a", "text": "gear pump"}]])

    @model_validator(mode="after")
    def _not_too_long(self) -> Self:
        _within_batch(self.queries)
        if len(self.queries) * self.top > limits.BATCH_HITS:
            raise ValueError(f"a batch may ask for {limits.BATCH_HITS:,} hits in all")
        return self


class Ids(OnCorpora):
    ids: list[Id] = Field(min_length=1, max_length=limits.IDS)


class Export(Ids):
    format: TableFormat = "csv"


class Pairs(OnCorpora):
    pairs: list[tuple[Id, Id]] = Field(min_length=1, max_length=limits.PAIRS)
    measures: list[Word] = Field(["cosine"], min_length=1, max_length=16)
    percentile: bool = False
