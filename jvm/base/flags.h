// The VM's settings. Set while the options are read, and constant afterwards.
#pragma once

#include "base/types.h"

/// X(type, name in C++, name after -XX:, default, meaning). A size of 0 means that the VM chooses.
#define CARAFE_FLAGS(X)                                                                                                \
  X(u64, max_heap_size, MaxHeapSize, 0, "Largest heap, in bytes")                                                      \
  X(u64, initial_heap_size, InitialHeapSize, 0, "The heap may reach this size before old objects are collected")       \
  X(u64, max_memory, MaxRAM, 0, "Memory that the whole process should stay within, in bytes")                          \
  X(u64, max_pause_millis, MaxGCPauseMillis, 10, "What the collector's pauses aim at")                                 \
  X(u64, max_metadata_size, MaxMetaspaceSize, 0, "Limit on the metadata of classes, in bytes")                         \
  X(u64, max_code_size, ReservedCodeCacheSize, 0, "Limit on compiled code, in bytes")                                  \
  X(bool, class_unloading, ClassUnloading, true, "Unload classes that can no longer be used")                          \
  X(bool, concurrent_explicit_gc, ExplicitGCInvokesConcurrent, false, "System.gc waits for a concurrent cycle")        \
  X(bool, verify_heap, VerifyHeap, false, "Check the heap around every phase of collection")                           \
  X(bool, print_footprint, PrintFootprint, false, "At exit, print what the process's memory holds")                    \
  X(u64, max_direct_memory_size, MaxDirectMemorySize, 0, "Limit on direct buffers, in bytes")                          \
  X(u64, thread_stack_kilobytes, ThreadStackSize, 1024, "Stack of a Java thread, in kilobytes")                        \
  X(u64, active_processor_count, ActiveProcessorCount, 0, "Processors to report and use")                              \
  X(u64, max_trace_depth, MaxJavaStackTraceDepth, 1024, "Frames kept in a stack trace; 0 keeps all")                   \
  X(u64, highest_level, TieredStopAtLevel, 4, "0 only interprets; 1 to 3 stop at the quick level")                     \
  X(u64, compile_threshold, CompileThreshold, 200, "Calls before a method is compiled")                                \
  X(u64, full_threshold, FullThreshold, 5000, "Calls of quick code before a method is compiled at the full level")     \
  X(const char*, disabled_passes, DisablePasses, nullptr, "Leave out the compiler's passes that this list names")      \
  X(const char*, print_code, PrintCode, nullptr, "Write out the code of methods whose class::name contains this")      \
  X(bool, verify_graphs, VerifyGraphs, false, "Validate the compiler's graph after each pass")                         \
  X(bool, compile_first, CompileAtFirstCall, false, "Compile every method before it first runs (-Xcomp)")              \
  X(bool, background_compilation, BackgroundCompilation, true, "Compile while the program runs on")                    \
  X(u64, inline_size, C1MaxInlineSize, 35, "Largest ordinary method to inline, in bytes of bytecode")                  \
  X(bool, stress_deoptimization, StressDeoptimization, false, "Invalidate running code at many chances")               \
  X(bool, print_compilation, PrintCompilation, false, "Print a line for each compilation")                             \
  X(const char*, print_graphs, PrintGraphs, nullptr, "Print the graphs of methods whose class::name contains this")    \
  X(bool, perf_map, DumpPerfMapAtExit, false, "Name compiled code in /tmp/perf-PID.map")                               \
  X(bool, verify_remote, BytecodeVerificationRemote, true, "Verify classes of loaders other than the boot loader")     \
  X(bool, verify_local, BytecodeVerificationLocal, false, "Verify the boot loader's classes")                          \
  X(bool, enable_preview, EnablePreview, false, "Accept classes that use preview features")                            \
  X(bool, finalization, Finalization, true, "Run finalizers")                                                          \
  X(bool, helpful_null_messages, ShowCodeDetailsInExceptionMessages, true, "Say what was null")                        \
  X(bool, show_hidden_frames, ShowHiddenFrames, false, "Keep lambda and method handle frames in stack traces")         \
  X(bool, disable_explicit_gc, DisableExplicitGC, false, "Ignore System.gc")                                           \
  X(bool, exit_on_out_of_memory, ExitOnOutOfMemoryError, false, "Exit with status 3 when the heap is full")            \
  X(bool, use_signature_handlers, UseSignatureHandlers, true, "Pass native arguments in generated code, not libffi")   \
  X(bool, use_cache, UseWarmCache, true, "Read and write the warm cache, the shipped part too")                        \
  X(u64, max_cache_size, MaxWarmCacheSize, GB, "Cap on the per-user cache, in bytes")                                  \
  X(bool, fill_shipped_cache, FillShippedCache, false, "Add to the distribution's cache instead; the build uses this") \
  X(bool, finish_compiling, FinishCompiling, false, "At exit, compile and store all that is still waiting")            \
  X(u64, use_avx, UseAVX, 3, "0 uses no AVX instructions, 1 no AVX2, 2 no AVX-512")                                    \
  X(bool, use_sha, UseSHA, true, "Use the SHA instructions")                                                           \
  X(bool, use_aes, UseAES, true, "Use the AES instructions")                                                           \
  X(bool, use_carryless_multiply, UseCLMUL, true, "Use carry-less multiplication, for CRCs and GHASH")                 \
  X(bool, link_call_sites_directly, LinkCallSitesDirectly, true, "Link plain lambdas and concatenation in the VM")     \
  X(bool, dynamic_agents, EnableDynamicAgentLoading, true, "Let tools load agents into the running VM")                \
  X(bool, disable_attach, DisableAttachMechanism, false, "Let no tool attach")                                         \
  X(bool, use_perf_data, UsePerfData, true, "Leave a file by which jps finds the process")                             \
  X(bool, dump_on_out_of_memory, HeapDumpOnOutOfMemoryError, false, "Dump the heap when it is first full")             \
  X(const char*, heap_dump_path, HeapDumpPath, nullptr, "The file or folder for that dump")                            \
  X(bool, print_flags, PrintFlagsFinal, false, "Print these flags at the start")                                       \
  X(bool, stress_gc, StressGC, false, "Move every object at every chance")                                             \
  X(bool, print_gc, PrintGC, false, "Print a line for each collection")                                                \
  X(bool, print_class_loading, PrintClassLoading, false, "Print a line for each class loaded")                         \
  X(bool, print_exceptions, PrintExceptions, false, "Print each exception that the VM raises")

namespace carafe {

struct Flags {
#define X(type, name, option, initial, meaning) type name = initial;
  CARAFE_FLAGS(X)
#undef X
};

inline Flags flags;

}  // namespace carafe
