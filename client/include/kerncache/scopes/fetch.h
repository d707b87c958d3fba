/* Part of <kerncache/scopes.h>: fetches the records of device.h from every GPU in use. */
#ifndef KERNCACHE_SCOPES_FETCH_H
#define KERNCACHE_SCOPES_FETCH_H

#include <dlfcn.h>
#include <map>
#include <string>
#include <vector>

struct kc__answer {
    uint64_t time;
    char name[248];
};

static __device__ struct kc__answer kc__answer;

/* A name lives in the GPU's memory, where only the GPU can look for its end. */
static __global__ void kc__ask(const char *name)
{
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(kc__answer.time));
    unsigned size = 0;
    for (; name && name[size] && size + 1 < sizeof kc__answer.name; size++)
        kc__answer.name[size] = name[size];
    kc__answer.name[size] = '\0';
}

namespace
{

/* Saves and empties the pool of the current context. Stops at the first error. */
class kc__fetch
{
    cudaError_t status = cudaSuccess;
    std::vector<struct kc__pool> pool{1};
    std::vector<kc__warp_record_t> records;
    std::map<const char *, std::string> names;
    int64_t offset = 0; /* from the GPU's timer to the host's clock */
    int device = 0;

    bool ok(cudaError_t result)
    {
        return (status = status ? status : result) == cudaSuccess;
    }

    struct kc__answer ask(const char *name, int64_t *done)
    {
        struct kc__answer answer = {};
        void *arguments[] = {&name};
        ok(cudaLaunchKernel((const void *)kc__ask, dim3(1), dim3(1), arguments, 0, 0));
        ok(cudaDeviceSynchronize());
        *done = kc__time(KC__REALTIME);
        ok(cudaMemcpyFromSymbol(&answer, kc__answer, sizeof answer));
        return answer;
    }

    /* The host reads its clock after the GPU did, so the least difference is the truest. */
    void compare_clocks()
    {
        for (int round = 0; round < 8; round++) {
            int64_t host, gpu = (int64_t)ask(NULL, &host).time;
            if (!round || host - gpu < offset)
                offset = host - gpu;
        }
    }

    bool download()
    {
        if (!ok(cudaGetDevice(&device)) || !ok(cudaDeviceSynchronize()) ||
            !ok(cudaMemcpyFromSymbol(pool.data(), kc__pool, sizeof pool[0])) ||
            !pool[0].chunks_taken)
            return false;
        size_t chunks =
            pool[0].chunks_taken < KC__CHUNKS ? pool[0].chunks_taken : (unsigned)KC__CHUNKS;
        records.resize(chunks * KC__CHUNK);
        if (!ok(cudaMemcpyFromSymbol(records.data(), kc__warp_records,
                                     records.size() * sizeof records[0])))
            return false;
        int64_t unused;
        for (const kc__warp_record_t &record : records)
            if (record.name && !names.count(record.name))
                names[record.name] = ask(record.name, &unused).name;
        compare_clocks();
        return status == cudaSuccess;
    }

    void write(struct kc__file *file)
    {
        std::vector<std::vector<size_t>> chunks(KC__SLOTS);
        for (size_t chunk = 0; chunk < records.size() / KC__CHUNK; chunk++)
            chunks[pool[0].chunk_slot[chunk]].push_back(chunk);
        for (unsigned slot = 0; slot < KC__SLOTS; slot++) {
            char label[64];
            unsigned dropped = pool[0].slots[slot].dropped;
            snprintf(label, sizeof label, "GPU %d SM %03u warp %02u", device,
                     slot / KC__SLOTS_PER_SM, slot % KC__SLOTS_PER_SM);
            if ((chunks[slot].empty() && !dropped) || !kc__put_track(file, "gpu", dropped, label))
                continue;
            for (size_t chunk : chunks[slot])
                for (size_t i = chunk * KC__CHUNK; i < (chunk + 1) * KC__CHUNK; i++)
                    if (records[i].name)
                        kc__put_record(file, records[i].launch & 1, records[i].cycles,
                                       (int64_t)records[i].time + offset, records[i].launch >> 1,
                                       records[i].block, names[records[i].name].c_str());
        }
    }

    void clear()
    {
        void *address;
        if (ok(cudaGetSymbolAddress(&address, kc__warp_records)))
            ok(cudaMemset(address, 0, records.size() * sizeof records[0]));
        if (ok(cudaGetSymbolAddress(&address, kc__pool)))
            ok(cudaMemset(address, 0, sizeof pool[0]));
        ok(cudaDeviceSynchronize());
    }

  public:
    void save(struct kc__file *file)
    {
        if (download()) {
            write(file);
            if (file->stream)
                clear();
        }
        /* A GPU that this file was not built for has run none of it. */
        if (status && status != cudaErrorNoKernelImageForDevice) {
            fprintf(stderr, "kerncache: fetch the records of GPU %d: %s\n", device,
                    cudaGetErrorString(status));
            file->error = EIO;
        }
    }
};

/* Asks the driver which contexts exist, since asking the runtime would create them. */
void kc__save_gpus(struct kc__file *file)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), *current = NULL;
    if (!driver)
        return;
    auto get_context = (int (*)(void **))dlsym(driver, "cuCtxGetCurrent");
    auto set_context = (int (*)(void *))dlsym(driver, "cuCtxSetCurrent");
    auto get_state = (int (*)(int, unsigned *, int *))dlsym(driver, "cuDevicePrimaryCtxGetState");
    if (get_context && set_context && get_state && get_context(&current) == 0) {
        if (current)
            kc__fetch().save(file);
        unsigned flags;
        for (int device = 0, active; get_state(device, &flags, &active) == 0; device++)
            if (active && cudaSetDevice(device) == cudaSuccess)
                kc__fetch().save(file);
        set_context(current);
    }
    dlclose(driver);
}

/* exit() destroys its thread's objects before it shuts the CUDA runtime down. */
struct kc__saver {
    ~kc__saver()
    {
        kc__save_or_warn(NULL);
    }
};

__attribute__((constructor)) void kc__register_gpus()
{
    static struct kc__gpu gpu = {kc__save_gpus, NULL};
    static thread_local kc__saver saver;
    kc__take_lock();
    kc__start();
    gpu.older = kc__process.gpus;
    kc__process.gpus = &gpu;
    kc__give_lock();
}

} // namespace

#endif
