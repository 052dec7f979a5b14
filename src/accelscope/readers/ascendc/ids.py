"""What a stamp's id means."""

from enum import IntEnum

LAST_RESERVED = 0xFFFF


class HcclOperation(IntEnum):
    """A call stamps its code on entry, and the code plus one on exit."""

    INIT = 0x1000
    COMMIT = 0x1010
    WAIT = 0x1020
    QUERY = 0x1030
    FINALIZE = 0x1040
    GROUP_SYNC = 0x1050
    GET_WINDOW_IN = 0x1060
    GET_WINDOW_OUT = 0x1062
    GET_RANK_ID = 0x1064
    GET_RANK_DIM = 0x1066
    SET_CCTILING = 0x1068
    ITERATE = 0x1070
    BARRIER = 0x1072
    ALL_REDUCE_PREPARE = 0x1100
    ALL_GATHER_PREPARE = 0x1110
    REDUCE_SCATTER_PREPARE = 0x1120
    ALL_TO_ALL_PREPARE = 0x1130
    ALL_TO_ALL_V_PREPARE = 0x1140
    BATCH_WRITE_PREPARE = 0x1150
    MIN_TYPE = INIT
    MAX_TYPE = 0x1FFF


_FRAMEWORK_RUNS = {
    0x000: "WRAP_FIRST WRAP_MC2_CTX WRAP_WK_SPACE WRAP_INIT_DUMP WRAP_FFTS_ADDR WRAP_CLEAR_WK_SPAC",
    0x030: "TPIPE BUFFER",
    0x060: "MATMUL_SERVER MATMUL_SERVER_INIT MATMUL_SERVER_OBJ MATMUL_MATRIX_KFC "
    "MATMUL_CLIENT_KFC MATMUL_WAIT_EVE MATMUL_OBJ",
    0x090: "TILING_DATA TILING_DATA_STRUCT TILING_DATA_MEMBER",
}
FRAMEWORK = {
    code: f"TIME_STAMP_{name}"
    for first, names in _FRAMEWORK_RUNS.items()
    for code, name in enumerate(names.split(), first)
}
_NAMES = FRAMEWORK | {operation.value: operation.name for operation in HcclOperation}


def name_of(code: int) -> str:
    return _NAMES.get(code, f"{code:#x}")
