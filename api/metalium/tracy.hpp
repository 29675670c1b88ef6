#pragma once

// Tracy's marks on the host. As in a build of upstream without its profiler, they expand to nothing.

#define FrameMark
#define ZoneScoped
#define FrameMarkEnd(...)
#define FrameMarkNamed(...)
#define FrameMarkStart(...)
#define TracyAlloc(...)
#define TracyAllocN(...)
#define TracyFree(...)
#define TracyFreeN(...)
#define TracyMessage(...)
#define TracyMessageC(...)
#define TracyMessageL(...)
#define TracyMessageLC(...)
#define TracyPlot(...)
#define TTZoneScopedD(...)
#define TTZoneScopedDN(...)
#define ZoneColor(...)
#define ZoneName(...)
#define ZoneNamed(...)
#define ZoneNamedC(...)
#define ZoneNamedN(...)
#define ZoneNamedNC(...)
#define ZoneScopedC(...)
#define ZoneScopedN(...)
#define ZoneScopedNC(...)
#define ZoneText(...)
#define ZoneTransient(...)
#define ZoneTransientN(...)
#define ZoneValue(...)
