"""What differs between MPI's three binary interfaces. The build uses this."""

from typing import NamedTuple


class Abi(NamedTuple):
    name: str
    # A symbol that tells the library apart from those later in the list.
    symbol: str
    handle_bytes: int
    in_place: int
    status_ignore: int
    status_bytes: int
    # MPI_TAG follows it.
    source_offset: int
    proc_null: int


ABIS = [
    Abi("Open MPI", "ompi_mpi_comm_world", 8, 1, 0, 24, 0, -2),
    Abi("MPICH", "MPIR_Dup_fn", 4, -1, 1, 20, 8, -1),
    Abi("standard", "MPI_Abi_get_version", 8, 1, 0, 32, 0, -3),
]


class Constant(NamedTuple):
    """A predefined handle. Open MPI's is the address of ompi_mpi_SYMBOL."""

    name: str
    symbol: str
    mpich: int
    standard: int
    # Of a type. Its extent is given where it has padding.
    size: int = 0
    extent: int = 0


def _type(name: str, mpich: int, standard: int, symbol: str = "") -> Constant:
    """MPICH's handle holds the size."""
    return Constant(name, symbol or name.lower(), 0x4C000000 | mpich, standard, mpich >> 8)


def _reduction(name: str, mpich: int, standard: int) -> Constant:
    return Constant(name, f"op_{name.lower()}", 0x58000000 | mpich, standard)


# The probe names a constant by its place here, counted from 1.
CONSTANTS = [
    Constant("COMM_NULL", "comm_null", 0x04000000, 0x100),
    Constant("COMM_WORLD", "comm_world", 0x44000000, 0x101),
    Constant("COMM_SELF", "comm_self", 0x44000001, 0x102),
    Constant("INFO_NULL", "info_null", 0x1C000000, 0x130),
    _reduction("MAX", 1, 0x23),
    _reduction("MIN", 2, 0x22),
    _reduction("SUM", 3, 0x21),
    _reduction("PROD", 4, 0x24),
    _reduction("LAND", 5, 0x30),
    _reduction("BAND", 6, 0x28),
    _reduction("LOR", 7, 0x31),
    _reduction("BOR", 8, 0x29),
    _reduction("LXOR", 9, 0x32),
    _reduction("BXOR", 10, 0x2A),
    _reduction("MINLOC", 11, 0x38),
    _reduction("MAXLOC", 12, 0x39),
    _type("CHAR", 0x101, 0x243),
    _type("SIGNED_CHAR", 0x118, 0x244),
    _type("UNSIGNED_CHAR", 0x102, 0x245),
    _type("BYTE", 0x10D, 0x247),
    _type("PACKED", 0x10F, 0x207),
    _type("WCHAR", 0x40E, 0x23C),
    _type("SHORT", 0x203, 0x208),
    _type("UNSIGNED_SHORT", 0x204, 0x20C),
    _type("INT", 0x405, 0x209),
    _type("UNSIGNED", 0x406, 0x20D),
    _type("LONG", 0x807, 0x20A),
    _type("UNSIGNED_LONG", 0x808, 0x20E),
    _type("LONG_LONG", 0x809, 0x20B, "long_long_int"),
    _type("UNSIGNED_LONG_LONG", 0x819, 0x20F),
    _type("FLOAT", 0x40A, 0x210),
    _type("DOUBLE", 0x80B, 0x214),
    _type("LONG_DOUBLE", 0x100C, 0x220),
    _type("INT8_T", 0x137, 0x240),
    _type("INT16_T", 0x238, 0x248),
    _type("INT32_T", 0x439, 0x250),
    _type("INT64_T", 0x83A, 0x258),
    _type("UINT8_T", 0x13B, 0x241),
    _type("UINT16_T", 0x23C, 0x249),
    _type("UINT32_T", 0x43D, 0x251),
    _type("UINT64_T", 0x83E, 0x259),
    _type("C_BOOL", 0x13F, 0x238),
    _type("C_FLOAT_COMPLEX", 0x840, 0x212),
    _type("C_DOUBLE_COMPLEX", 0x1041, 0x216),
    _type("C_LONG_DOUBLE_COMPLEX", 0x2042, 0x224),
    _type("CXX_BOOL", 0x133, 0x239),
    _type("CXX_FLOAT_COMPLEX", 0x834, 0x213, "cxx_cplex"),
    _type("CXX_DOUBLE_COMPLEX", 0x1035, 0x217, "cxx_dblcplex"),
    _type("AINT", 0x843, 0x201),
    _type("OFFSET", 0x844, 0x203),
    _type("COUNT", 0x845, 0x202),
    _type("CHARACTER", 0x11A, 0x21E),
    _type("INTEGER", 0x41B, 0x219),
    _type("INTEGER1", 0x12D, 0x2C1),
    _type("INTEGER2", 0x22F, 0x2C9),
    _type("INTEGER4", 0x430, 0x2D1),
    _type("INTEGER8", 0x831, 0x2D9),
    _type("LOGICAL", 0x41D, 0x218),
    _type("REAL", 0x41C, 0x21A),
    _type("REAL4", 0x427, 0x2D2),
    _type("REAL8", 0x829, 0x2DA),
    _type("DOUBLE_PRECISION", 0x81F, 0x21C, "dblprec"),
    _type("COMPLEX", 0x81E, 0x21B, "cplex"),
    _type("COMPLEX8", 0x828, 0x2DB),
    _type("COMPLEX16", 0x102A, 0x2E3),
    _type("DOUBLE_COMPLEX", 0x1022, 0x21D, "dblcplex"),
    _type("2INT", 0x816, 0x22B),
    _type("2INTEGER", 0x820, 0x232),
    _type("2REAL", 0x821, 0x230),
    _type("2DOUBLE_PRECISION", 0x1023, 0x231, "2dblprec"),
    Constant("FLOAT_INT", "float_int", 0x8C000000, 0x228, 8),
    Constant("DOUBLE_INT", "double_int", 0x8C000001, 0x229, 12, 16),
    Constant("LONG_INT", "long_int", 0x8C000002, 0x22A, 12, 16),
    Constant("SHORT_INT", "short_int", 0x8C000003, 0x22C, 6, 8),
    Constant("LONG_DOUBLE_INT", "longdbl_int", 0x8C000004, 0x22D, 20, 32),
]
