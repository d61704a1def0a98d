import io

import pytest

from deeppurple.errors import DataError
from deeppurple.text import decode, read_line, to_utf8
from tests.pgn_support import pgn


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_a_name_survives_any_encoding(encoding):
    assert decode("Möller, Zoë".encode(encoding)) == "Möller, Zoë"


NAMES = {
    "cp1252": "Möller Peña Muñoz Sørensen Ståhlberg Sæther Ólafsson Þórhallsson Leitão Gonçalves "
    "Hélène Lefèvre Lièvre Nicolò Benoît Weiß Cœur Ibáñez Jääskeläinen Tõnu Simões Nº Šarkan",
    "cp1250": "Świercz Radosław Łukasz Żak Dąbrowski Kempiński Soćko Láznička Hráček Zbyněk Dvořák "
    "Jiří Ľubomír Gligorić Šarić Ivančuk Erdős Pârligraş",
    "cp1251": "Карпов Таль Ян СМЫСЛОВ Ёлкин Іванчук Глигорић",
}


@pytest.mark.parametrize("code_page", NAMES)
def test_one_name_is_enough_to_tell_the_code_page(code_page):
    for name in NAMES[code_page].split():
        text = pgn(White=f"{name}, A", Black="Smith, John")
        assert decode(text.encode(code_page)) == text


def test_chess_symbols_do_not_make_a_western_file_central_european():
    text = pgn("1. e4 {¹d4 ±} e5³ {µ ½ «²»} ½-½", White="Sørensen")
    assert decode(text.encode("cp1252")) == text


def test_a_file_joined_from_two_encodings_keeps_both_wherever_its_blocks_end():
    text = "1. e4 *\n" * 9 + "Карпов Müller\n", "Таль\r\n" + "Карпов\n"
    content = text[0].encode() + text[1].encode("cp1251")
    for size in (1, 7, 999):
        blocks = (content[at : at + size] for at in range(0, len(content), size))
        assert b"".join(to_utf8(blocks)).decode() == "".join(text)


def test_a_long_line_is_passed_over_whole():
    source = io.BytesIO(b"e4\r\n" + b"x" * 99 + b"\nlast")
    assert read_line(source, 10) == "e4"
    with pytest.raises(DataError, match="longer than 10 bytes"):
        read_line(source, 10)
    assert [read_line(source, 10), read_line(source, 10)] == ["last", None]
