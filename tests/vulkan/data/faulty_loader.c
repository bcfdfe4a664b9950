// A libvulkan.so.1 that passes every call on to the real one, REAL_LOADER, but mishandles any shader of
// over LARGEST_GOOD bytes in the way that FAULT names. It appends each shader's size to shaders.log.
// The faults "lost", "full" and "gpu" are the device's, whatever the shader.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void *Lookup(void *owner, const char *name);
typedef struct { int type; void *next; uint32_t flags; size_t size; } ShaderInfo;
typedef struct { void *before[8]; const uint32_t *features; } DeviceInfo;
typedef struct { uint32_t before[4], type; } Properties;

static Lookup *device_lookup;
static int (*create_shader)(void *, const ShaderInfo *, void *, void *);
static void (*draw)(void *, uint32_t, uint32_t, uint32_t, uint32_t);
static int is_bad;
static int (*create_device)(void *, const DeviceInfo *, void *, void *);
static int (*enumerate)(void *, uint32_t *, void **);
static void (*describe)(void *, Properties *);

static int is_fault(const char *name) { return !strcmp(getenv("FAULT"), name); }
static int has_fault(const char *name) { return is_bad && is_fault(name); }

static int device_lost(void) { return -4; }
static int out_of_device_memory(void) { return -2; }

static int telling_create_device(void *physical, const DeviceInfo *info, void *allocator, void *device) {
  printf("robust: %u\n", info->features[0]);
  return create_device(physical, info, allocator, device);
}

// Lists the one device twice.
static int enumerate_two(void *instance, uint32_t *count, void **devices) {
  int result = enumerate(instance, count, devices);
  if (devices) devices[1] = devices[0];
  *count = 2;
  return result;
}

// Every second device that is described is a discrete GPU.
static void describe_in_turn(void *physical, Properties *properties) {
  static int calls;
  describe(physical, properties);
  if (calls++ % 2) properties->type = 2;
}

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
  if (!strcmp(name, "vkWaitForFences") && is_fault("lost")) return device_lost;
  if (!strcmp(name, "vkAllocateMemory") && is_fault("full")) return out_of_device_memory;
  return real;
}

void *vkGetInstanceProcAddr(void *instance, const char *name) {
  Lookup *lookup = dlsym(dlopen(getenv("REAL_LOADER"), RTLD_NOW), "vkGetInstanceProcAddr");
  void *real = lookup(instance, name);
  if (!strcmp(name, "vkGetDeviceProcAddr")) return device_lookup = real, faulty_lookup;
  if (!strcmp(name, "vkCreateDevice") && is_fault("tell")) return create_device = real, telling_create_device;
  if (!strcmp(name, "vkEnumeratePhysicalDevices") && is_fault("gpu")) return enumerate = real, enumerate_two;
  if (!strcmp(name, "vkGetPhysicalDeviceProperties") && is_fault("gpu")) return describe = real, describe_in_turn;
  return real;
}
