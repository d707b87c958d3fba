/* Part of <kerncache/scopes.h>: records on a CUDA GPU, for one source file.
 *
 * A grid can have millions of warps, but a GPU has only some thousand places for them. Each such
 * slot takes chunks from one pool, so a record needs an atomic operation only once in a chunk. It
 * names its launch and block, which keeps the warps that follow one another in a slot apart. */
#ifndef KERNCACHE_SCOPES_DEVICE_H
#define KERNCACHE_SCOPES_DEVICE_H

#include <cuda_runtime.h>
#include <kerncache/scopes/save.h>

#ifndef KC_PROFILE_GPU_RECORDS
#define KC_PROFILE_GPU_RECORDS 1048576 /* of 32 bytes, on each GPU */
#endif

enum {
    KC__CHUNK = 32,
    KC__CHUNKS = (KC_PROFILE_GPU_RECORDS + KC__CHUNK - 1) / KC__CHUNK,
    KC__SLOTS_PER_SM = 64,
    KC__SLOTS = 512 * KC__SLOTS_PER_SM
};

struct __align__(16) kc__warp_record_t
{
    uint64_t cycles, time;
    const char *name; /* NULL: not written */
    unsigned block;
    unsigned launch; /* twice its number, plus 1 for an exit */
};

struct __align__(8) kc__slot
{
    unsigned next, dropped;
};

struct kc__pool {
    unsigned chunks_taken;
    struct kc__slot slots[KC__SLOTS];
    unsigned chunk_slot[KC__CHUNKS];
};

static __device__ struct kc__pool kc__pool;
static __device__ struct kc__warp_record_t kc__warp_records[KC__CHUNKS * KC__CHUNK];

/* The cycle counter is exact, but each SM has its own, and its rate varies. The timer is coarse,
 * and the same everywhere. */
static __device__ __forceinline__ void kc__read_clocks(struct kc__warp_record_t *record,
                                                       unsigned leaving)
{
    if (leaving)
        asm volatile("mov.u64 %0, %%clock64;" : "=l"(record->cycles) : : "memory");
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(record->time) : : "memory");
    if (!leaving)
        asm volatile("mov.u64 %0, %%clock64;" : "=l"(record->cycles) : : "memory");
}

/* One fixed lane records, so that enters and exits pair up however the warp diverges. */
static __device__ __forceinline__ void kc__warp_record(const char *name, unsigned leaving)
{
    unsigned lane, sm, warp;
    uint64_t launch;
    struct kc__warp_record_t record;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    if (lane)
        return;
    if (leaving)
        kc__read_clocks(&record, leaving);
    asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
    asm volatile("mov.u32 %0, %%warpid;" : "=r"(warp));
    asm("mov.u64 %0, %%gridid;" : "=l"(launch));
    unsigned index = (sm * KC__SLOTS_PER_SM + warp) % KC__SLOTS;
    struct kc__slot slot = kc__pool.slots[index];
    if (slot.next % KC__CHUNK == 0) {
        unsigned chunk = slot.dropped ? (unsigned)KC__CHUNKS : atomicAdd(&kc__pool.chunks_taken, 1);
        if (chunk >= KC__CHUNKS) {
            kc__pool.slots[index].dropped = slot.dropped + (slot.dropped < UINT32_MAX);
            return;
        }
        kc__pool.chunk_slot[chunk] = index;
        slot.next = chunk * KC__CHUNK;
    }
    kc__pool.slots[index].next = slot.next + 1;
    record.name = name;
    record.block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
    record.launch = (unsigned)launch << 1 | leaving;
    if (!leaving)
        kc__read_clocks(&record, leaving);
    kc__warp_records[slot.next] = record;
}

#include <kerncache/scopes/fetch.h>

#endif
