#pragma once

#include "tilework/api/kernel/fabric/missing.h"
#include "tilework/api/kernel/fabric/pages.h"
#include "tilework/api/kernel/fabric/sending.h"
