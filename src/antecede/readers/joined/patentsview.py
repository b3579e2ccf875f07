"""PatentsView's bulk tables of US grants and applications, in the layouts before and since 2022."""

from antecede.readers.joined.dataset import Dataset, Part, fact

_KEY = "key=patent_id|pgpub_id"
_PATENT = "title=patent_title publication_date=patent_date kind=wipo_kind? abstract=patent_abstract?"
_APPLICATION = "title=application_title publication_date=published_date kind=wipo_kind? abstract=application_abstract?"
_NAMES = "first=disambig_{0}_name_first|raw_{0}_name_first{1} last=disambig_{0}_name_last|raw_{0}_name_last{1}"
_CITED_BY = "origin=citation_category|category? position=citation_sequence|sequence?"

_PARTS = (
    Part("patent", f"key=patent_id {_PATENT}", keeps_rest=True),
    Part("patent", f"key=pgpub_id {_APPLICATION}", keeps_rest=True),
    Part("patent", "key=number title publication_date=date kind abstract?", "num_claims", keeps_rest=True),
    Part("abstract", f"{_KEY} text=patent_abstract|application_abstract"),
    Part("application", f"{_KEY} number=application_id filing_date series=series_code"),
    Part("application", "key=patent_id number filing_date=date series=series_code"),
    Part("priority", f"{_KEY} priority_date=filing_date", "foreign_application_id"),
    Part("priority", "key=patent_id priority_date=date", "uuid", named="priority"),
    Part("cpc", f"{_KEY} symbol=subgroup_id|cpc_group position=cpc_sequence|sequence?"),
    Part("ipc", f"{_KEY} section ipc_class subclass main_group subgroup position=ipc_sequence|sequence?"),
    Part("claim", f"{_KEY} text=claim_text position=claim_sequence?"),
    Part("claim", "key=patent_id text position=sequence", "dependent"),
    Part("summary", f"{_KEY} text=summary_text"),
    Part("summary", "key=patent_id text", named="brf_sum_text"),
    Part("description", f"{_KEY} text=description_text"),
    Part("description", "key=patent_id text", named="detail_desc_text"),
    Part(
        "owner",
        f"{_KEY} organization=disambig_assignee_organization|raw_assignee_organization position=assignee_sequence? "
        + _NAMES.format("assignee_individual", "?"),
    ),
    Part("owner", "key=patent_id organization first=name_first last=name_last position=sequence"),
    Part("inventor", f"{_KEY} position=inventor_sequence? " + _NAMES.format("inventor", "")),
    Part("inventor", "key=patent_id first=name_first last=name_last position=sequence", "inventor_id"),
    Part("assignee_name", "id organization first=name_first last=name_last", "type"),
    Part("assignee_link", "key=patent_id id=assignee_id", named="patent_assignee"),
    Part("inventor_name", "id first=name_first last=name_last", named="inventor"),
    Part("inventor_link", "key=patent_id id=inventor_id", named="patent_inventor"),
    Part("us_citation", f"key=patent_id number=citation_patent_id|citation_id|citation_document_number {_CITED_BY}"),
    Part(
        "citation",
        f"key=patent_id number=citation_application_id country=citation_country day=citation_date? {_CITED_BY}",
    ),
    Part("citation", f"key=patent_id number country day=date? {_CITED_BY}", "category sequence"),
    Part("literature", "key=patent_id text=other_reference_text position=other_reference_sequence?"),
    Part("literature", "key=patent_id text position=sequence", named="otherreference"),
)

_PERSON = "nullif(concat_ws(' ', first, last), '')"
_OWNER = f"coalesce(organization, {_PERSON})"
_IPC = (
    "(SELECT key, position, upper(section || lpad(ipc_class, 2, '0') || subclass) || "
    "coalesce(ltrim(main_group, '0') || '/' || lpad(subgroup, greatest(2, length(subgroup))::INT, '0'), '') AS symbol "
    "FROM ipc)"
)
# A number since 1976 has two digits of series and six of serial. Designs of series `D` have no such number.
_APPLICATION_ID = "'application:US' || nullif(regexp_extract(replace(number, '/', ''), '^[0-9]{8}$'), '')"
# An application is sometimes cited with its year twice: 2007/20070243625.
_CITED = r"regexp_replace(number, '^\d{4}/(\d{11})$', '\1')"


def _american(number: str) -> str:
    """Somebody's own extract may have the office in its ids already."""
    return f"CASE WHEN regexp_matches({number}, '^(RE|PP|RX|[DHTX])? ?[0-9]') THEN 'US' || {number} ELSE {number} END"


PATENTSVIEW = Dataset(
    "the PatentsView tables",
    _PARTS,
    documents="SELECT * FROM patent",
    classes=f"SELECT key, symbol FROM cpc UNION ALL SELECT key, symbol FROM {_IPC}",
    facts=[
        *(fact(name, name, "documents") for name in ("title", "abstract", "publication_date", "own")),
        fact("abstract", "text", "abstract"),
        fact("filing_date", "filing_date", "application"),
        fact("other_ids", _APPLICATION_ID, "application"),
        fact("priority_date", "priority_date", "priority"),
        fact("classifications", "symbol", "cpc", "position"),
        fact("classifications", "symbol", _IPC, "1000 + coalesce(TRY_CAST(position AS INT), 0)"),
        fact("claims", "text", "claim", "position"),
        fact("description", "text", "summary"),
        fact("description", "text", "description", "1"),
        fact("organisations", _OWNER, "owner", "position"),
        fact("organisations", _OWNER, "assignee_link JOIN assignee_name USING (id)"),
        fact("inventors", _PERSON, "inventor", "position"),
        fact("inventors", _PERSON, "inventor_link JOIN inventor_name USING (id)"),
    ],
    citations=[
        f"SELECT key, position, {_american(_CITED)}, NULL, origin FROM us_citation",
        f"SELECT key, position, concat(country[:2], chr(9), {_CITED}, chr(9), day), NULL, origin FROM citation "
        "WHERE number IS NOT NULL",
        "SELECT key, position, 'npl:' || text, NULL, NULL FROM literature",
    ],
    named_by=f"SELECT key, concat({_american('key')}, min(CASE WHEN regexp_matches(key, '[0-9]$') THEN "
    "regexp_extract(kind, '^[A-Z][0-9]?$') END)) AS id FROM keys LEFT JOIN documents USING (key) GROUP BY key",
    needs={
        "assignee_link": ("assignee_name", "assignee"),
        "assignee_name": ("assignee_link", "patent_assignee"),
        "inventor_link": ("inventor_name", "inventor"),
        "inventor_name": ("inventor_link", "patent_inventor"),
    },
)
