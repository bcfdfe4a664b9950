// A libvulkan.so.1 that passes every call on to the real one, REAL_LOADER, but mishandles any shader of
// over LARGEST_GOOD bytes in the way that FAULT names. It appends each shader's size to shaders.log.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void *Lookup(void *owner, const char *name);
typedef struct { int type; void *next; uint32_t flags; size_t size; } ShaderInfo;

static Lookup *device_lookup;
static int (*create_shader)(void *, const ShaderInfo *, void *, void *);
static void (*draw)(void *, uint32_t, uint32_t, uint32_t, uint32_t);
static int is_bad;

static int has_fault(const char *name) { return is_bad && !strcmp(getenv("FAULT"), name); }

static int faulty_create_shader(void *device, const ShaderInfo *info, void *allocator, void *shader) {
  FILE *log = fopen("shaders.log", "a");
  fprintf(log, "%zu\n", info->size);
  fclose(log);
  is_bad = info->size > strtoul(getenv("LARGEST_GOOD"), NULL, 10);
  if (has_fault("abort")) abort();
  const char *uncached = getenv("MESA_SHADER_CACHE_DISABLE");
  if (has_fault("tell")) printf("cache disabled: %s\n", uncached ? uncached : "unset");
  if (has_fault("exit")) exit(1);
  return has_fault("error") ? -13 : create_shader(device, info, allocator, shader);
}

static void faulty_draw(void *commands, uint32_t vertices, uint32_t instances, uint32_t vertex, uint32_t instance) {
  if (!has_fault("blank")) draw(commands, vertices, instances, vertex, instance);
}

static void *faulty_lookup(void *device, const char *name) {
  void *real = device_lookup(device, name);
  if (!strcmp(name, "vkCreateShaderModule")) return create_shader = real, faulty_create_shader;
  if (!strcmp(name, "vkCmdDraw")) return draw = real, faulty_draw;
  return real;
}

void *vkGetInstanceProcAddr(void *instance, const char *name) {
  Lookup *lookup = dlsym(dlopen(getenv("REAL_LOADER"), RTLD_NOW), "vkGetInstanceProcAddr");
  void *real = lookup(instance, name);
  if (!strcmp(name, "vkGetDeviceProcAddr")) return device_lookup = real, faulty_lookup;
  return real;
}
