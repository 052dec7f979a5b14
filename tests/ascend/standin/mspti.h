/* MSPTI's records, written out from its documentation: packed, then rounded up to 8 bytes. */
#include <stddef.h>
#include <stdint.h>

#define RECORD(name, ...) typedef struct __attribute__((packed, aligned(8))) { uint32_t kind; __VA_ARGS__ } msptiActivity##name
typedef uint32_t u32;
typedef uint64_t u64;
typedef struct { u32 deviceId, streamId; } on_device;
typedef struct { u32 processId, threadId; } on_host;

RECORD(Marker, u32 flag, sourceKind; u64 timestamp, id; union { on_host pt; on_device ds; } objectId; const char *name, *domain;);
RECORD(Kernel, u64 start, end; on_device ds; u64 correlationId; const char *type, *name;);
RECORD(Api, u64 start, end; on_host pt; u64 correlationId; const char *name;);
RECORD(Hccl, u64 start, end; on_device ds; double bandWidth; const char *name, *commName;);
RECORD(Memory, u32 memoryOperationType, memoryKind; u64 correlationId, start, end, address, bytes; u32 processId, deviceId, streamId;);
RECORD(Memset, u32 value; u64 bytes, start, end; u32 deviceId, streamId; u64 correlationId; uint8_t isAsync;);
RECORD(Memcpy, u32 copyKind; u64 bytes, start, end; u32 deviceId, streamId; u64 correlationId; uint8_t isAsync;);
RECORD(ExternalCorrelation, u32 externalKind; u64 externalId, correlationId;);
RECORD(Communication, u32 dataType; u64 count; on_device ds; u64 start, end; const char *algType, *name, *commName; u64 correlationId;);

typedef struct {
    u32 callbackSite;
    const char *functionName;
    const void *functionParams, *functionReturnValue;
    const char *symbolName;
    u64 correlationId, reserved1, reserved2, *correlationData;
} msptiCallbackData;

/* How the stand-in runtime tells MSPTI of its work, as the real one does through libprofapi.so. */
typedef struct {
    u64 (*new_id)(u32 kind);
    void (*api)(u32 kind, const char *name, u64 start);
    void (*from_device)(const void *record, size_t size);
    void (*synchronized)(void);
    u64 (*mark)(u32 flag, u64 id, const char *name, const char *domain, u32 stream);
} reporter;
extern reporter *prof_reporter;
u64 prof_now(void);
