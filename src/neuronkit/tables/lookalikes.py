"""Cells that mean something other than they seem to, which only their whole column can show."""

import re
from collections import defaultdict
from collections.abc import Iterable, Set
from enum import IntEnum

from neuronkit.core.naming import NO, YES, cased_key, category_key
from neuronkit.tables.blanks import blanks_among_numbers

# Symbols in which a capital means something else than its small letter, as category keys.
_SYMBOL = re.compile(
    r"(([^\W\d_])[/|]?\2[ ,;/]?)+"  # a pair of alleles for each gene: Aa, A/a, AaBb; also mM
    r"|x\^?([a-z]) ?(x\^?\3|y)"  # a gene on the X chromosome: XHXh, XhY
    r"|(d{1,2} ?c{1,2} ?e{1,2}|c{1,2}[ .]?d{0,2}[ .]?e{1,2})(/[cde]{2,3})?(?<!^ce)"  # Rh: CcDee
    r"|[mn]{1,2} ?ss?(?<!^[mn]s)"  # the MNS blood group: MNSs
    r"|m(w|wh|j|pa|ω)"  # milli or mega
)
_CODE_LIST = re.compile(r"[1-9]?[0-9](\.0|(, ?[1-9]?[0-9])*)")
_GENETIC_NAME = re.compile(r"(?i)allele|genotype|haplotype")


def cased_symbols(header: str, spellings: Iterable[str]) -> tuple[str, ...]:
    """The keys under which letter case tells categories apart, as in AA, Aa and aa.

    Words, and codes such as M, UK or AG, are typed in any case, so it never counts for them.
    """
    forms = defaultdict[str, set[str]](set)
    for text in spellings:
        forms[category_key(text)].add(cased_key(text))
    keys = forms.keys() - blanks_among_numbers(())
    varied = {key for key in keys if len(forms[key]) > 1}
    is_genetic = bool(_GENETIC_NAME.search(header))
    # A lone letter is an allele, unless it is a base of DNA or an answer.
    lone = is_genetic and (len(keys) == 1 or not keys <= {*"acgt"}) and not keys <= {*YES, *NO}
    symbols = {
        key for key in keys if _SYMBOL.fullmatch(key) or (lone and len(key) == 1 and key.isalpha())
    }
    seen = {form for key in varied & symbols for form in forms[key]}
    # No slip of the shift key gives mM or AaBb.
    if any(form not in (form.lower(), form.upper(), form.capitalize()) for form in seen):
        return tuple(sorted(symbols))
    # But one may give Aa, and does so beside AG, or beside both UK and Uk.
    codes = {key for key in keys - symbols - {*YES, *NO} if 1 < len(key) < 4 and key.isalpha()}
    letters = set("".join(seen).lower())
    if not seen or codes & varied or any(letters & set(code) for code in codes):
        return ()
    is_mixed = any(form not in (form.lower(), form.upper()) for form in seen)
    return tuple(sorted(symbols)) if is_mixed or is_genetic or len(keys) == 1 else ()


class Lists(IntEnum):
    """How plainly cells such as 1, 2 and 1,2 list ticked answers, rather than spell decimals."""

    NO = 0
    POSSIBLE = 1
    LIKELY = 2
    SURE = 3

    def given(self, marks: Set[str]) -> bool:
        """Whether they do, in a file whose other columns show these decimal marks."""
        return self >= (Lists.SURE if "," in marks else Lists.POSSIBLE if marks else Lists.LIKELY)


def code_lists(texts: Iterable[str]) -> Lists:
    """Judge a column by its different cells."""
    lists, is_spaced = set[tuple[int, ...]](), False
    for text in map(str.strip, texts):
        if _CODE_LIST.fullmatch(text):
            lists.add(tuple(map(int, text.removesuffix(".0").split(","))))
            is_spaced |= " " in text
        elif category_key(text) not in blanks_among_numbers(()):
            return Lists.NO
    several = [codes for codes in lists if codes[1:]]
    first, later = {codes[0] for codes in lists}, {code for one in several for code in one[1:]}
    # No answer is ticked twice, as in 2,2.
    if first.isdisjoint(later) or any(len(set(codes)) < len(codes) for codes in several):
        return Lists.NO
    if is_spaced or max(map(len, several)) > 2:
        return Lists.SURE
    if 0 in later or 2 * len(later - first) > len(later):
        return Lists.NO
    if later == {5}:  # Halves, as in a rating.
        return Lists.POSSIBLE if len(several) == 1 else Lists.NO
    # Beside 1,2 a decimal would not be padded as 1,10 is.
    if not later <= first | {max(first) + 1, 10}:
        return Lists.POSSIBLE
    rising = all(low < high for low, high in several)
    each_alone = all((code,) in lists for code in first | later)
    return Lists.SURE if rising and each_alone and len(several) > 2 else Lists.LIKELY
