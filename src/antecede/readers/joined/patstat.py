"""PATSTAT Global. Text, classes and people belong to an application, citations to a publication."""

from antecede.readers.joined.dataset import Dataset, Part, fact

_CITATION = "pat_publn_id citn_id citn_replenished?"
_PARTS = (
    Part("tls211", "pat_publn_id appln_id publn_auth publn_nr publn_kind? publication_date=publn_date?"),
    Part(
        "tls201",
        "appln_id filing_date=appln_filing_date appln_auth? appln_nr? appln_kind? priority_date=earliest_filing_date? "
        "docdb_family_id?",
    ),
    Part("tls202", "appln_id appln_title appln_title_lg?"),
    Part("tls203", "appln_id appln_abstract appln_abstract_lg?"),
    Part("tls204", "appln_id prior_appln_id"),
    Part("tls206", "person_id person_name"),
    Part("tls207", "person_id appln_id applt_seq_nr invt_seq_nr"),
    Part("tls209", "appln_id symbol=ipc_class_symbol"),
    Part(
        "tls212",
        f"{_CITATION} cited_pat_publn_id citn_origin? cited_appln_id? npl_id=cited_npl_publn_id|npl_publn_id?",
    ),
    Part("tls214", "npl_id=npl_publn_id npl_biblio npl_doi?"),
    Part("tls215", f"{_CITATION} citn_categ"),
    Part("tls224", "appln_id symbol=cpc_class_symbol"),
    Part("tls225", "docdb_family_id symbol=cpc_class_symbol"),
)

_NUMBER = "publn_auth || publn_nr || coalesce(publn_kind, '')"
# Id 0 stands for none, and applications past 900,000,000 are stand-ins for those that are only cited or claimed.
# Publications of applications that were not exported are there only to be cited.
_DOCUMENTS = f"""
    WITH exported AS (
        SELECT appln_id FROM tls201 UNION ALL SELECT appln_id FROM tls202 UNION ALL SELECT appln_id FROM tls203)
    SELECT pat_publn_id AS key, appln_id, {_NUMBER} AS id, publication_date FROM tls211
    WHERE TRY_CAST(appln_id AS BIGINT) BETWEEN 1 AND 900000000 AND {_NUMBER} IS NOT NULL AND (
        NOT EXISTS (FROM exported) OR appln_id IN (FROM exported))"""
_CLASSES = """(
    SELECT key, symbol, 0 AS position FROM documents JOIN tls224 USING (appln_id)
    UNION ALL SELECT key, symbol, 0 FROM documents JOIN tls201 USING (appln_id) JOIN tls225 USING (docdb_family_id)
    UNION ALL SELECT key, symbol, 1 FROM documents JOIN tls209 USING (appln_id))"""
_PEOPLE = "documents JOIN tls207 USING (appln_id) JOIN tls206 USING (person_id) WHERE TRY_CAST({} AS INT) > 0"
_PRIORITIES = "documents d JOIN tls204 p USING (appln_id) JOIN tls201 a ON a.appln_id = p.prior_appln_id"
# DOCDB writes a US number as year, series and serial only since 2010.
_APPLICATION_ID = """'application:' || appln_auth || CASE
    WHEN coalesce(appln_kind, 'A') NOT IN ('A', 'F') THEN NULL
    WHEN appln_auth = 'EP' AND length(appln_nr) IN (7, 8) THEN lpad(appln_nr, 8, '0')
    WHEN appln_auth = 'US' AND length(appln_nr) = 12 THEN appln_nr[5:] END"""
_CITING = """
    SELECT c.*, k.citn_categ FROM documents d JOIN tls212 c ON c.pat_publn_id = d.key
    LEFT JOIN tls215 k ON k.pat_publn_id = c.pat_publn_id AND k.citn_id = c.citn_id
        AND coalesce(k.citn_replenished, '0') = coalesce(c.citn_replenished, '0')"""
_TO_PUBLICATION = "coalesce(cited_pat_publn_id, '0') <> '0'"
_TO_APPLICATION = "coalesce(cited_appln_id, '0') <> '0'"
_FIRST_PUBLICATIONS = f"""
    SELECT appln_id, substr(min(concat(rpad(coalesce(publication_date, '9999'), 10, '9'), {_NUMBER})), 11) AS number
    FROM tls211 WHERE appln_id IN (SELECT cited_appln_id FROM citing) GROUP BY appln_id"""


def _of_application(field: str, value: str, table: str, position: str = "0") -> str:
    return fact(field, value, f"documents JOIN {table} USING (appln_id)", position)


def _citations(cited: str, joins: str, condition: str) -> str:
    return f"SELECT c.pat_publn_id, citn_id, {cited}, citn_categ, citn_origin FROM citing c {joins} WHERE {condition}"


PATSTAT = Dataset(
    "the PATSTAT tables",
    _PARTS,
    shared=[f"CREATE TABLE citing AS {_CITING}"],
    documents=_DOCUMENTS,
    classes=f"SELECT key, symbol FROM {_CLASSES}",
    facts=[
        fact("kind", "'patent'", "documents"),
        fact("publication_date", "publication_date", "documents"),
        _of_application("filing_date", "filing_date", "tls201"),
        _of_application("priority_date", "priority_date", "tls201"),
        fact("priority_date", "a.filing_date", _PRIORITIES),
        _of_application("family_id", "nullif(docdb_family_id, '0')", "tls201"),
        _of_application("other_ids", _APPLICATION_ID, "tls201"),
        _of_application("title", "appln_title", "tls202"),
        _of_application("abstract", "appln_abstract", "tls203"),
        _of_application("language", "lower(appln_abstract_lg)", "tls203"),
        _of_application("language", "lower(appln_title_lg)", "tls202", "1"),
        fact("classifications", "symbol", _CLASSES, "position"),
        fact("organisations", "person_name", _PEOPLE.format("applt_seq_nr"), "applt_seq_nr"),
        fact("inventors", "person_name", _PEOPLE.format("invt_seq_nr"), "invt_seq_nr"),
    ],
    citations=[
        _citations(
            f"coalesce({_NUMBER}, 'patstat:publication:' || cited_pat_publn_id)",
            "LEFT JOIN tls211 p ON p.pat_publn_id = c.cited_pat_publn_id",
            _TO_PUBLICATION,
        ),
        _citations(
            f"coalesce(nullif(p.number, ''), {_APPLICATION_ID}, 'patstat:application:' || cited_appln_id)",
            f"LEFT JOIN ({_FIRST_PUBLICATIONS}) p ON p.appln_id = c.cited_appln_id "
            "LEFT JOIN tls201 a ON a.appln_id = c.cited_appln_id",
            f"NOT {_TO_PUBLICATION} AND {_TO_APPLICATION}",
        ),
        _citations(
            "CASE WHEN contains(npl_doi, '10.') THEN 'npl:' || npl_doi "
            "ELSE coalesce('npl:' || npl_biblio, 'patstat:literature:' || npl_id) END",
            "LEFT JOIN tls214 USING (npl_id)",
            f"NOT {_TO_PUBLICATION} AND NOT {_TO_APPLICATION} AND npl_id <> '0'",
        ),
    ],
    named_by="SELECT DISTINCT key, id FROM documents",
    needs={
        **{part.role: ("tls211", "tls211_pat_publn") for part in _PARTS},
        "tls206": ("tls207", "tls207_pers_appln"),
        "tls207": ("tls206", "tls206_person"),
    },
)
