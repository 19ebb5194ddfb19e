/* Every query of clGetDeviceInfo. */
#ifndef CLBUILD_BIND_DEVICE_INFO_H
#define CLBUILD_BIND_DEVICE_INFO_H

#include "marshal/info.h"

extern const InfoQuery device_queries[];

#endif
