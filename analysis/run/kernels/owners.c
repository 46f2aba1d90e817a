#include "analysis/run/kernels/owners.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/base/pattern.h"
#include "analysis/base/text.h"

enum clue {
    LIBRARY,     /* the file that made the launch, without its folder, hash and ending */
    NAME,        /* the kernel's name with its namespaces, of code that comes compiled */
    SOURCE_NAME, /* the same, of code that a user may compile too */
    TYPE,        /* a type among the kernel's parameters or template arguments */
    SOURCE_TYPE,
    SYMBOL, /* the whole mangled symbol */
};

enum {
    LONGEST_NAME = 256,
    WHEEL_HASH_DIGITS = 8,
};

/* The first match wins, so names come before the frameworks that link those kernels in. */
static const struct owner {
    const char *name;
    enum clue clue;
    const char *pattern;
    enum kernel_role role;
    bool trains;
} owners[] = {
    {"cuBLAS", LIBRARY, "libcublas{,Lt,Mp,mp}"},
    {"cuDNN", LIBRARY, "libcudnn{,_ops*,_cnn*,_adv*,_graph,_engines_*,_heuristic,_ext}"},
    {"cuFFT", LIBRARY, "libcufft{,w,Mp}"},
    {"cuRAND", LIBRARY, "libcurand"},
    {"cuSOLVER", LIBRARY, "libcusolver{,Mg,Mp}"},
    {"cuSPARSE", LIBRARY, "libcusparse{,Lt}"},
    {"cuTENSOR", LIBRARY, "libcutensor{,Mg,Mp}"},
    {"NPP", LIBRARY, "libnpp{,_plus_}{c,s,ial,icc,idei,if,ig,im,ist,isu,itc}"},
    {"nvJPEG", LIBRARY, "libnvjpeg{,2k}"},
    {"NVSHMEM", LIBRARY, "libnvshmem{,_host}"},
    {"TensorRT", LIBRARY, "libnvinfer{,_plugin*,_vc_plugin,_lean,_dispatch,_builder_*}"},
    {"NCCL", LIBRARY, "libnccl"},
    {"NCCL", NAME, "nccl{,Dev,SymDev,SymkDev}Kernel*"},
    {"cuDNN", NAME, "cudnn{,_ops,_cnn,_adv}{,_infer,_train}::*"},
    {"cuDNN", NAME, "cudnn_{generated,infer,train}_*"},
    {"cuDNN", NAME, "{*_#x_cudnn*,{cask,cutlass,xmma}_cudnn*::*}"},
    {"cuDNN", NAME, "sm#*_xmma_{fprop,dgrad,wgrad}*"},
    {"cuDNN", NAME, "{volta,turing,ampere}_*cudnn_*"},
    {"cuDNN", TYPE, "cudnnTensor{,4d}Struct"},
    {"cuBLAS", NAME, "{cublas::*,cublasLt::*,nvjet_*,sm#*_xmma_*}"},
    {"cuBLAS", NAME, "{volta,turing,ampere}_*gemm*_#*x#*"},
    {"cuBLAS", TYPE, "cublas{*Params*,GemvTensor*}"},
    {"FlashAttention", SOURCE_TYPE, "{Flash_{fwd,bwd}_{params,kernel_traits},FlashAttn{Fwd,Bwd}*}"},
    {"FlashAttention", NAME, "kernel_cutlass_*flash_attncute*"},
    {"vLLM", SOURCE_NAME, "vllm::*"},
    {"FlashInfer", SOURCE_NAME, "flashinfer::*"},
    {"CUTLASS", SOURCE_NAME, "cutlass{::*,#x_sm#*,_sm#*,_##*,_tensorop_*,_simt_*}"},
    {"CUB", SOURCE_NAME, "cub::*"},
    {"Thrust", SOURCE_NAME, "thrust::*"},
    {"PyTorch", SOURCE_NAME, "{at,at_cuda_detail}::*"},
    {"PyTorch", NAME, "triton_{,{poi,tem,spl,unk}_*}"},
    /* These three are also words, as in a user's triton_per_token_quant. */
    {"PyTorch", NAME, "triton_{red,per,for}_{fused,_#,#}*"},
    {"PyTorch", LIBRARY, "libtorch_cuda{,_linalg,_cu,_cpp}"},
    {"CuPy", NAME, "cupy{,x}_*"},
    {"XLA", LIBRARY, "xla_cuda_plugin"},
    {"TensorFlow", LIBRARY, "libtensorflow{,_cc,_framework}"},

    /* These name no owner, but tell what a kernel does. */
    {NULL, SYMBOL, "*{backward,Backward,wgrad,multi_tensor_apply}*", .trains = true},
    {NULL, SYMBOL, "*multi_tensor_apply*", ROLE_OPTIMISER},
    {NULL, SYMBOL, "_ZN2at6native{18,27unrolled_,29vectorized_}elementwise_kernel*",
     ROLE_ELEMENTWISE},
    {NULL, SYMBOL, "*{nchwToNhwc{,3To4},nhwcToNchw}Kernel*", ROLE_CHANGE_OF_LAYOUT},
    {NULL, SYMBOL, "sm#*_xmma_{fprop,dgrad,wgrad}*_f32f32_f32f32_f32_*", ROLE_FP32_CONVOLUTION},
    {NULL, SYMBOL, "*{implicit,explicit,precomputed}_convolve{,Nd}_sgemmIf*",
     ROLE_FP32_CONVOLUTION},
    {NULL, SYMBOL, "*{dgrad,wgrad}{,_alg#}{,_nd}{,_float}_engine{,_NHWC}If*",
     ROLE_FP32_CONVOLUTION},
    {NULL, SYMBOL, "*convolve_common_engine_float_NHWCIf*", ROLE_FP32_CONVOLUTION},
    {NULL, SYMBOL, "{,_#x_cudnn_}{volta,turing,ampere}_scudnn_*", ROLE_FP32_CONVOLUTION},
    {NULL, SYMBOL, "{sm#*_xmma_,*cutlass{,3x_sm#*}_tensorop_*}{fprop,dgrad,wgrad,deconv}*",
     ROLE_TENSOR_CONVOLUTION},
    {NULL, SYMBOL, "{,_#x_cudnn_}{volta,turing,ampere}_{,fp16_}{s,h}#*cudnn_*",
     ROLE_TENSOR_CONVOLUTION},
    {NULL, SYMBOL, "*ImplicitGemmConvolution*TensorOp*", ROLE_TENSOR_CONVOLUTION},
    {NULL, SYMBOL, "sm#*_xmma_gemm_f32f32_f32f32_f32_*", ROLE_FP32_PRODUCT},
    {NULL, SYMBOL, "{volta,turing,ampere}_sgemm_#*", ROLE_FP32_PRODUCT},
    {NULL, SYMBOL, "*{_simt_sgemm_,sgemm_largek_,magma_sgemmEx_kernelIfff}*", ROLE_FP32_PRODUCT},
    {NULL, SYMBOL, "{sm#*_xmma_gemm_{,t}f32f32_tf32f32_,nvjet_{,sm#*_}sss_}*", ROLE_TF32_PRODUCT},
    {NULL, SYMBOL, "*_tensorop_s{#*tf32gemm_,1688{,f16,bf16}gemm_{,forwardCompat_}#}*",
     ROLE_TF32_PRODUCT},
};

static const char creating_entries[] = "{{cu,nv}*Create*,cufft*Plan*,ncclCommInit*}";
static const char copying_entries[] = "cublas{Set,Get}{Vector,Matrix}*";
static const char destroying_entries[] = "{cu,nv,nccl}*Destroy*";

/* Where frameworks keep what they compiled, under file names that tell nothing. */
static const char framework_files[] =
    "*{-packages/{torch/,cupy/,cupyx/,jaxlib/,jax_*,tensorflow/,nvidia/,vllm/,xformers/,"
    "flash_attn,flashinfer},/.cache/flashinfer/}*";

/* A wheel that bundles a library adds a hash to its name, as in libcublas-1a2b3c4d.so.12. */
static bool library_matches(const char *pattern, const char *path)
{
    const char *name = base_name(path);
    const char *end = name + strcspn(name, ".");
    const char *dash = memrchr(name, '-', (size_t)(end - name));
    bool hashed = dash && strspn(dash + 1, "0123456789abcdef") == WHEEL_HASH_DIGITS;
    return matches(pattern, name, hashed ? dash : end);
}

/* A mangled identifier is its length and then its letters. Returns those, or NULL. */
static const char *identifier_at(const char *at, size_t *length)
{
    char *letters;
    if (!is_digit(*at))
        return NULL;
    *length = strtoul(at, &letters, 10);
    return *length && strnlen(letters, *length) == *length ? letters : NULL;
}

/* The demangler needs too much stack for the host's threads, and only the start is wanted here. */
static void add_qualified_name(struct text *out, const char *symbol)
{
    if (strncmp(symbol, "_Z", 2) != 0) {
        text_add(out, symbol);
        return;
    }
    bool nested = symbol[2] == 'N';
    const char *at = symbol + 2 + nested;
    size_t length;
    while ((at = identifier_at(at + (*at == 'L'), &length))) {
        text_add_bytes(out, at, length);
        at += length;
        if (!nested || !(is_digit(*at) || *at == 'L'))
            return;
        text_add(out, "::");
    }
}

/* Any digit may start a length, since the name before it may end in one. */
static bool mentions(const char *pattern, const char *symbol)
{
    size_t length;
    for (const char *at = strncmp(symbol, "_Z", 2) == 0 ? symbol : ""; *at; at++) {
        const char *name = identifier_at(at, &length);
        if (name && matches(pattern, name, name + length))
            return true;
    }
    return false;
}

static const struct owner *find_owner(const char *symbol, const char *library)
{
    char buffer[LONGEST_NAME];
    struct text name = TEXT_IN(buffer);
    add_qualified_name(&name, symbol);
    for (const struct owner *owner = owners; owner->name; owner++) {
        bool by_name = owner->clue == NAME || owner->clue == SOURCE_NAME;
        if (owner->clue == LIBRARY ? library_matches(owner->pattern, library)
            : by_name              ? matches(owner->pattern, buffer, buffer + name.length)
                                   : mentions(owner->pattern, symbol))
            return owner;
    }
    return NULL;
}

const char *owner_of(const char *symbol, const char *library)
{
    const struct owner *owner = find_owner(symbol, library);
    return owner ? owner->name : NULL;
}

const char *builder_of(const char *symbol, const char *file)
{
    const struct owner *owner = find_owner("", file);
    if (owner)
        return owner->name;
    owner = find_owner(symbol, "");
    bool from_source = owner && (owner->clue == SOURCE_NAME || owner->clue == SOURCE_TYPE);
    if (!owner || (from_source && !matches(framework_files, file, file + strlen(file))))
        return NULL;
    return owner->name;
}

bool is_toolkit_header(const char *path)
{
    static const char *const parts[] = {"/include/curand",  "/include/cooperative_groups",
                                        "/include/cccl/",   "/include/cub/",
                                        "/include/thrust/", "/include/cuda/"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(path, parts[i]))
            return true;
    return false;
}

bool is_training_kernel(const char *symbol)
{
    for (const struct owner *row = owners; row < owners + COUNT_OF(owners); row++)
        if (row->trains && matches_whole(row->pattern, symbol))
            return true;
    return false;
}

bool is_framework_package(const char *path)
{
    return matches_whole(
        "{torch,triton,jax,jaxlib,cupy,cupyx,numba,numba_cuda,cuda,tensorflow,warplint}/*", path);
}

enum kernel_role role_of_kernel(const char *symbol)
{
    for (const struct owner *row = owners; row < owners + COUNT_OF(owners); row++)
        if (row->role && matches_whole(row->pattern, symbol))
            return row->role;
    return ROLE_UNKNOWN;
}

enum entry_role role_of_entry(const char *function)
{
    return matches_whole(destroying_entries, function) ? ENTRY_DESTROYS
           : matches_whole(creating_entries, function) ? ENTRY_CREATES
                                                       : ENTRY_OTHER;
}

bool is_called_library(const char *path)
{
    const char *owner = owner_of("", path);
    return owner && !matches_whole("{PyTorch,XLA,TensorFlow}", owner);
}

enum framework framework_at(const struct place *place)
{
    static const char *const libraries[FRAMEWORKS] = {
        [PYTORCH] = "{,*/}lib{torch,c10}{,_*,-*}.so*",
        [JAX] = "{{,*/}xla_cuda_plugin*,*/jaxlib/*}",
        [CUPY] = "*/cupy{,x,_backends}/*",
        [TENSORFLOW] = "{,*/}libtensorflow*",
    };
    for (int i = 0; i < place->frame_count; i++)
        for (enum framework framework = PYTORCH; framework < FRAMEWORKS; framework++)
            if (matches_whole(libraries[framework], place->frames[i].library))
                return framework;
    return NATIVE;
}

bool is_called_for_cudnn(const struct place *place)
{
    return library_matches("libcudnn*", place->frames[0].library) ||
           (place->entry && starts_with(place->entry, "cudnn"));
}

bool is_librarys_own_copy(const struct site *site)
{
    return site->is_in_library &&
           !(site->place.entry && matches_whole(copying_entries, site->place.entry));
}

/* torch.cuda.synchronize() is one frame of a package; a model library's loop is many. */
bool is_deep_in_package(const struct place *place)
{
    return place->python_file && place->package_depth >= DEEP_IN_PACKAGE && !place->wait_switch;
}

/* PyTorch makes its calls for the user's line; cuSOLVER's, say, are its own business. */
bool place_is_the_users(const struct place *place)
{

    const char *owner = owner_of("", place->frames[0].library);
    if (owner && strcmp(owner, "PyTorch") != 0)
        return false;
    return !is_deep_in_package(place);
}

/* A user's C++ extension may be called cuda_utils too, but its kernels' names are mangled. */
bool is_triton_kernel(const char *symbol, const char *library)
{
    const char *name = base_name(library);
    return !starts_with(symbol, "_Z") &&
           (strstr(name, "triton_launcher") || starts_with(name, "cuda_utils."));
}

bool is_users_library(const char *path)
{
    static const char system[] =
        "{libcuda.so,libcudart{.,-},libwarplint{.,-},lib{c,m,pthread}{.,-},ld-,libstdc++.,"
        "libgcc_s,lib{g,i,}omp,libgfortran,libffi{.,-},_ctypes.,libpython,python3,linux-vdso}*";
    return !owner_of("", path) && !matches_whole(system, base_name(path));
}
