"""What the names of companies and institutions are made of. Words are as `name_words` gives them."""


def _table(lines: str) -> dict[str, str]:
    """Each line is a value, a colon, and the phrases that stand for it, with `_` for a space."""
    rows = (line.split(":") for line in lines.strip().splitlines())
    return {phrase.replace("_", " "): value.strip() for value, phrases in rows for phrase in phrases.split()}


# By the countries that use them. Companies everywhere translate their own form into an English one.
ANYWHERE = "any"
LEGAL_FORMS = _table(
    """
    any: inc incorporated corp corporation co company cy ltd limited llc lc llp lllp lp plc pllc pc pbc ulc pty pte pvt
    any: limited_liability limited_responsibility ltd_responsibility ltd_liability limited_partnership share_ltd
    any: private_limited public_limited public_company public_co proprietary_limited publ se cie ltee sdn bhd berhad
    any: joint_stock_company joint_stock_co open_joint_stock_company closed_joint_stock_company
    any: na public_joint_stock_company jsc ojsc cjsc pjsc
    de: ag aktiengesellschaft gmbh mbh gesmbh ggmbh gesellschaft_mit_beschrankter_haftung kg kgaa ohg ev ug
    de: gesellschaft_mit_beschraenkter_haftung kommanditgesellschaft
    romance: sa sas sasu sarl sl slu sau snc spa srl ltda lda sa_de_cv sab_de_cv sagl societe_anonyme sociedad_anonima
    romance: societe_par_actions_simplifiee sociedad_limitada societa_per_azioni
    nl: nv bv bvba vof naamloze_vennootschap besloten_vennootschap
    nordic: ab aktiebolag aktiebolaget oy oyj as asa aps aktieselskab ehf
    jp: national_university_corporation nat_univ_corp national_univ_corporation
    jp: kk gk kabushiki_kaisha kabushikikaisha kabushiki_gaisha kabushikigaisha godo_kaisha yugen_kaisha
    slavic: ooo oao zao pao ao spzoo sp_zoo sro doo kft zrt nyrt ооо оао зао пао ао
    """  # noqa: RUF001
)
# The few that may also stand before a name. `SA Photonics` and `Limited Brands` have none.
LEADING_FORMS = frozenset(
    form
    for form, country in LEGAL_FORMS.items()
    if country in ("jp", "slavic") or "joint" in form or form.endswith("jsc") or form in ("aktiebolaget", "ab", "oy")
) - {"kk", "gk", "ao", "doo", "sro", "kft"} | {"nv", "limited liability company"}
# Those after which DOCDB puts the first names: `BOSCH GMBH ROBERT`, `LILLY CO ELI`.
INNER_FORMS = frozenset({"co", "company", "corp", "corporation", "inc", "ltd", "gmbh", "kg", "ag", "ab"})
UNSPACED_FORMS = (
    "株式会社|株式會社|有限会社|合同会社|(?:股份)?有限(?:责任|責任)?公司|\\([株주]\\)|주식회사|가부시[키끼]가이샤"
)

# Mostly DOCDB's and INSPEC's.
ABBREVIATIONS = _table(
    """
    advanced: adv
    america: amer
    association: assoc assn ass
    brothers: bros
    center: centre ctr cent
    chemical: chem chemicals chemistry
    communication: comm commun communications
    computer: comput computers
    department: dept
    development: dev developments
    electric: elec electrical
    electronics: electronic
    engineering: eng
    enterprise: entpr enterprises
    equipment: equip
    foundation: found fdn
    general: gen
    holding: holdings hldg hldgs
    industry: ind inds industries industrial
    information: inf
    institute: inst institut instituto istituto
    instrument: instr instruments
    international: int intl internat
    investment: invest investments
    laboratory: lab labs laboratories
    machine: mach machines machinery
    management: man mgmt
    manufacturing: mfg
    material: mat materials
    medical: med
    national: nat natl
    pharmaceutical: pharm pharma pharmaceuticals
    product: prod products
    research: res
    saint: st
    science: sci sciences scient scientific
    service: serv services
    system: sys syst systems
    technology: tech technol technologies technical technische
    university: univ universitat universitaet universite universita universidad universidade universiteit universitet
    intellectual property: ip
    """
)
# No other word is one slip of the finger away from these.
OFTEN_MISTYPED = (
    "aktiengesellschaft",
    "corporation",
    "incorporated",
    "international",
    "kabushiki",
    "laboratories",
    "represented",
    "secretary",
    "technologies",
    "university",
)
LINKING = frozenset({"the", "of", "and", "for", "at", "und", "et", "fur", "fuer", "de", "di", "degli", "studi"})
GOVERNORS = frozenset({"board", "regents", "trustees", "governors", "president", "fellows", "curators", "on", "behalf"})

ALIASES = {
    "ibm": "international business machine",
    "leland stanford junior university": "stanford university",
    "university leland stanford junior": "stanford university",
}
# Owners whose names differ from another's only by what is otherwise ignored.
NAMESAKES = r"merck (kgaa|germany)|(washington|miami|york) univ\w*\b(?! (of|seattle))"

DEPARTMENT = (
    r"(dep(t|art\w*)|dipart\w*|div(ision)?|sch(ool)?|fac(ulty)?|coll(ege)?|(inst|lab|cent|ctr)\w*\.? (of|for|f.e?r))\b"
)
COUNTRIES = frozenset(
    name.replace("_", " ")
    for name in """
    usa us united_states uk united_kingdom england scotland argentina australia austria belgium brazil canada chile
    china pr_china czech_republic czechia denmark egypt finland france germany greece hong_kong hungary india iran
    ireland israel italy japan korea south_korea republic_of_korea malaysia mexico netherlands the_netherlands
    new_zealand norway poland portugal romania russia saudi_arabia singapore slovakia slovenia south_africa spain
    sweden switzerland taiwan thailand turkey ukraine
    """.split()  # noqa: SIM905
)
