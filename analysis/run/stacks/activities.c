#include "analysis/run/stacks/activities.h"

#include "analysis/base/pattern.h"
#include "analysis/base/text.h"

const struct activity_info *activity_info(enum activity activity)
{
#define ACTIVITY_INFO(id, cause, rank, mark) {CAUSE_##cause, rank, mark},
    static const struct activity_info all[] = {ACTIVITIES(ACTIVITY_INFO)};
    return &all[activity];
}

#define STANDARD(files) "*/python3.*/" files ".py"
#define LOADER "*/torch/utils/data/dataloader.py"
#define TRAINER "*/transformers/trainer.py"
#define IN_LIGHTNING(files) \
    "*/{lightning/{pytorch,fabric},pytorch_lightning,lightning_fabric}/" files
#define NON_BLOCKING "set accelerator_config={\"non_blocking\": True} in TrainingArguments"

/* The first match wins. */
static const struct known_function known[] = {
    {"*/torch/utils/data/_utils/fetch.py", "fetch", LOADING_ALONE},
    {LOADER, "{_get_data,_try_get_data}", AWAITING_WORKERS},
    {LOADER, "{_get_iterator,_shutdown_workers}", STARTING_WORKERS},
    {LOADER, "{__iter__,__next__}", LOADING},
    {"*/{tensorflow/python/data,grain,nvidia/dali,torchdata,webdataset,ray/data}/*",
     "{__iter__,__next__}", LOADING},
    {"*/datasets/{arrow,iterable}_dataset.py", "{__iter__,__getitem__,iter}", LOADING},

    {"*/torch/serialization.py", "save", SAVING},
    {"*/{safetensors,torch/distributed/checkpoint,orbax,flax/training,deepspeed/runtime}/*",
     "save{,_file,_model,_checkpoint}", SAVING},
    {"*/numpy/lib/{npyio,_npyio_impl}.py", "save*", SAVING},
    {TRAINER, "{_save_checkpoint,save_model}", SAVING},
    {"*/transformers/modeling_utils.py", "save_pretrained", SAVING},
    {IN_LIGHTNING("trainer/trainer.py"), "save_checkpoint", SAVING},
    {STANDARD("json/__init__"), "dump", LOGGING},
    {STANDARD("logging/__init__"), "_log", LOGGING},
    {STANDARD("{csv,gzip}"), "write*", LOGGING},
    {"*/pandas/core/generic.py", "to_{csv,json,pickle}", LOGGING},
    {"*/{torch/utils/tensorboard,tensorboardX,wandb,mlflow}/*", "{add_*,log*,flush}", LOGGING},
    {IN_LIGHTNING("loggers/*"), "{log_metrics,save}", LOGGING},
    {STANDARD("http/client"), "*", REQUESTING},

    {"*/torch/_dynamo/convert_frame.py", "_compile", COMPILING},
    {"*/torch/_inductor/compile_fx.py", "compile_fx*", COMPILING},
    {"*/jax/_src/pjit.py", "cache_miss", COMPILING},
    {"*/jax/_src/stages.py", "{lower,compile}", COMPILING},
    {"<frozen importlib._bootstrap>", "_find_and_load", STARTING_UP},
    {"*/torch/_inductor/runtime/triton_heuristics.py", "autotune_to_one_config", STARTING_UP},

    /* These do nothing slow on the host but let cuDNN or cuFFT choose its kernels. */
    {"*/torch/nn/modules/conv.py", "_conv_forward", PLANNING},
    {"*/transformers/integrations/sdpa_attention.py", "sdpa_attention_forward", PLANNING},
    {"*/cupy/fft/_fft.py", "{_exec_fft*,_get_cufft_plan_nd}", PLANNING},
    {"{,*/}lib{cudnn*,cufft,cublasLt}.so*", NULL, PLANNING},

    {"*/torch/distributed/distributed_c10d.py",
     "{all_*,barrier,monitored_barrier,broadcast*,gather*,reduce*,scatter*,send*,recv*}",
     IN_COLLECTIVE},
    {MPI_LIBRARIES, NULL, IN_COLLECTIVE},
    {"*/torch/autograd/{graph,__init__}.py", "{_engine_run_backward,backward,grad}", IN_BACKWARD,
     .phase = PHASE_BACKWARD},
    {STANDARD("threading"), "{wait,join,_wait_for_tstate_lock,acquire}", JOINING},

    {TRAINER, "_prepare_input", .wait_switch = NON_BLOCKING, .phase = PHASE_DATA},
    {TRAINER, "_maybe_log_save_evaluate", .waits_itself = true,
     .wait_switch = "raise logging_steps in TrainingArguments"},
    {TRAINER, "{_inner_training_loop,_run_epoch}", .trainer = HF_TRAINER, .waits_itself = true,
     .wait_switch = "set logging_nan_inf_filter=False in TrainingArguments"},
    {TRAINER, "{train,evaluate,predict}", .trainer = HF_TRAINER},
    {"*/transformers/debug_utils.py", "*", .wait_switch = OVERFLOWS_OFF,
     .debug_mode = DEBUG_OVERFLOWS},
    /* Anomaly detection calls this for every operator of the forward pass. */
    {"*/torch/fx/traceback.py", "format_stack", .debug_mode = DEBUG_ANOMALIES},
    {"*/accelerate/data_loader.py", "__iter__",
     .wait_switch = NON_BLOCKING ", or non_blocking=True in Accelerate's DataLoaderConfiguration"},
    {IN_LIGHTNING("trainer/connectors/logger_connector/*"), "{log_metrics,metrics}",
     .wait_switch = "raise log_every_n_steps in the Trainer, and log without prog_bar=True"},
    {IN_LIGHTNING("trainer/trainer.py"), "{fit,validate,test,predict}", .trainer = LIGHTNING},

    {"*/torch/nn/modules/module.py", "{_wrapped_call_impl,_call_impl,inner}", .is_wrapper = true},
    {"*/torch/{optim/*,nn/utils/clip_grad.py}", "*", .phase = PHASE_OPTIMISER},
    {"*/torch/amp/grad_scaler.py", "{unscale_,step,update}", .phase = PHASE_OPTIMISER},
    {"*", "{forward,training_step}", .phase = PHASE_FORWARD},
};

const struct known_function *known_function(const char *file, const char *name)
{
    static const struct known_function unknown;
    const char *dot = name ? strrchr(name, '.') : NULL;
    for (const struct known_function *row = known; row < known + COUNT_OF(known); row++)
        if (!row->name == !name && (!name || matches_whole(row->name, dot ? dot + 1 : name)) &&
            matches_whole(row->file, file))
            return row;
    return &unknown;
}
