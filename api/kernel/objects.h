#pragma once

// The classes for the NoC, buffers, local memory and semaphores, which upstream's headers give one another.

#include "tilework/api/kernel/noc_operands.h"
#include "tilework/api/kernel/semaphore_class.h"
