"""English function words and the drafting formulas of patents and papers, which tell a reader nothing."""

EMPTY_WORDS = frozenset(
    """
    a about above according across adapted after against all along also among an and another any apparatus approach
    are around arranged as at based be because been before being below between both but by can capable claim claimed
    claims comprise comprises comprising configured could described device disclosed disclosure discloses do does
    during each either embodiment embodiments example first for from further had has have having herein how however
    if in include included includes including into invention is it its least like made may means method methods more
    most much new no nor not novel of off on once one only onto or other our out over paper per plurality present
    presented propose proposed provide provided provides providing relates respective respectively said same second
    set several shall should show shown so some such system systems than that the their them then there thereby
    therefor therein thereof thereto these they third this those through thus to too toward towards two under until
    up upon use used uses using various very via was we well were what when where whereby wherein whether which
    while whose will with within without would
    """.split()  # noqa: SIM905
)

# Those of the other languages that patents have in Latin letters, where English has no such word.
FOREIGN_WORDS = frozenset(
    """
    avec con da das de del della der des di du een ein eine einer eines em est et für het il la las le les los mit
    para pour processo procedimiento procédé método que um uma una und une uso verfahren von voor vorrichtung zum
    zur
    """.split()  # noqa: SIM905
)
# Between blanks, so that "de-icing" is none; or a word's ending that English lacks.
FOREIGN_SIGN = rf"(?i)(^|\s)({'|'.join(sorted(FOREIGN_WORDS))})\s|(ção|ções|çao|ción|zione)\b"
