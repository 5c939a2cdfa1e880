// Recast and Detour on a flat square town, behind a C interface for recast.py. All timing is done here.
//
// Nothing is built that flat ground does not need: no span filters and no detail mesh. Buildings are marked
// as convex areas, which is cheaper than rasterising their walls.

#include <DetourNavMesh.h>
#include <DetourNavMeshBuilder.h>
#include <DetourNavMeshQuery.h>
#include <Recast.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <memory>
#include <vector>

namespace {

constexpr float CELL = 0.25f;
constexpr float MAX_EDGE_ERROR = 1.3f;  // in cells, as in Recast's demo
constexpr int HEADROOM = 4;             // in cells
constexpr int MAX_PATH = 8192;
constexpr int MAX_SEARCH_NODES = 65535;
constexpr int REFERENCE_BITS = 22;  // what a 32-bit reference leaves for the tile and the polygon

using Footprint = std::array<float, 12>;  // four corners as x, height, z

struct Patch {
    std::vector<float> corners;
    int area;
    bool lying;
};

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

class Town {
public:
    Town(double size, const double* corners, int count, double radius, double tile, bool watershed, bool cpu_time)
        : size_(size), erosion_(std::ceil(radius / CELL)), border_(erosion_ + 3), tile_cells_(tile / CELL),
          side_(std::ceil(size / tile)), watershed_(watershed), cpu_time_(cpu_time), footprints_(count),
          standing_(count, true), buildings_in_(side_ * side_), patches_in_(side_ * side_) {
        for (int building = 0; building < count; ++building) {
            for (int corner = 0; corner < 4; ++corner, corners += 2) {
                footprints_[building][3 * corner] = corners[0];
                footprints_[building][3 * corner + 2] = corners[1];
            }
            for (int index : tiles_under(building)) buildings_in_[index].push_back(building);
        }
    }

    double now() const {
        timespec time;
        clock_gettime(cpu_time_ ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_MONOTONIC, &time);
        return time.tv_sec + 1e-9 * time.tv_nsec;
    }

    bool build() {
        dtNavMeshParams params{};
        params.tileWidth = params.tileHeight = tile_cells_ * CELL;
        params.maxTiles = side_ * side_;
        params.maxPolys = 1 << (REFERENCE_BITS - std::max(6, int(std::ceil(std::log2(params.maxTiles)))));
        mesh_.reset(dtAllocNavMesh());
        if (dtStatusFailed(mesh_->init(&params))) return false;
        for (int index = 0; index < side_ * side_; ++index)
            if (!build_tile(index)) return false;
        return dtStatusSucceed(query_.init(mesh_.get(), MAX_SEARCH_NODES));
    }

    bool edit(int building, bool standing) {
        standing_[building] = standing;
        for (int index : tiles_under(building))
            if (!build_tile(index)) return false;
        return true;
    }

    // Add a polygon of terrain, which covers the earlier ones. Call `build` afterwards.
    void add_patch(const double* corners, int count, double cost) {
        if (std::find(costs_.begin(), costs_.end(), cost) == costs_.end()) costs_.push_back(cost);
        Patch patch{{}, 1 + int(std::find(costs_.begin(), costs_.end(), cost) - costs_.begin()), true};
        for (int corner = 0; corner < count; ++corner, corners += 2)
            patch.corners.insert(patch.corners.end(), {float(corners[0]), 0, float(corners[1])});
        for (int index : tiles_under(patch.corners.data(), count)) patches_in_[index].push_back(patches_.size());
        patches_.push_back(patch);
        // Detour's estimate is the straight line, so it is a lower bound only if no area costs less than 1.
        const double least = std::min(1.0, *std::min_element(costs_.begin(), costs_.end()));
        filter_.setAreaCost(RC_WALKABLE_AREA, 1 / least);
        for (size_t area = 0; area < costs_.size(); ++area) filter_.setAreaCost(1 + area, costs_[area] / least);
    }

    bool edit_patch(int patch, bool lying) {
        patches_[patch].lying = lying;
        for (int index : tiles_under(patches_[patch].corners.data(), patches_[patch].corners.size() / 3))
            if (!build_tile(index)) return false;
        return true;
    }

    // Copy out the x, z of the last path's points, and return how many there are.
    int last_path(double* points) const {
        for (int point = 0; point < points_; ++point)
            points[2 * point] = path_[3 * point], points[2 * point + 1] = path_[3 * point + 2];
        return points_;
    }

    // The length of the path between x, z and x, z; NaN if there is none, or only a part of one.
    double find_path(const double* ends) {
        const float start[3] = {float(ends[0]), 0, float(ends[1])}, goal[3] = {float(ends[2]), 0, float(ends[3])};
        const float reach[3] = {1, 1, 1};
        float from[3], to[3];
        dtPolyRef first = 0, last = 0;
        int polygons = 0, &points = points_ = 0;
        query_.findNearestPoly(start, reach, &filter_, &first, from);
        query_.findNearestPoly(goal, reach, &filter_, &last, to);
        query_.findPath(first, last, from, to, &filter_, corridor_, &polygons, MAX_PATH);
        if (!polygons || corridor_[polygons - 1] != last) return NAN;
        query_.findStraightPath(from, to, corridor_, polygons, path_, nullptr, nullptr, &points, MAX_PATH);
        double length = 0;
        for (int point = 1; point < points; ++point) length += rcVdist(path_ + 3 * point - 3, path_ + 3 * point);
        return length;
    }

private:
    // The tiles whose polygons a building can change.
    std::vector<int> tiles_under(int building) const { return tiles_under(footprints_[building].data(), 4); }

    std::vector<int> tiles_under(const float* corners, int count) const {
        float low[3], high[3];
        rcCalcBounds(corners, count, low, high);
        const float margin = (erosion_ + 1) * CELL;
        auto tile = [&](float at) { return std::clamp(int(at / (tile_cells_ * CELL)), 0, side_ - 1); };
        std::vector<int> tiles;
        for (int z = tile(low[2] - margin); z <= tile(high[2] + margin); ++z)
            for (int x = tile(low[0] - margin); x <= tile(high[0] + margin); ++x) tiles.push_back(z * side_ + x);
        return tiles;
    }

    bool build_tile(int index) {
        Owned<rcCompactHeightfield> ground(rcAllocCompactHeightfield(), rcFreeCompactHeightfield);
        Owned<rcContourSet> contours(rcAllocContourSet(), rcFreeContourSet);
        Owned<rcPolyMesh> polygons(rcAllocPolyMesh(), rcFreePolyMesh);
        return rasterise(index, *ground) && partition(*ground) &&
               rcBuildContours(&context_, *ground, MAX_EDGE_ERROR, 0, *contours) &&
               rcBuildPolyMesh(&context_, *contours, DT_VERTS_PER_POLYGON, *polygons) &&
               replace_tile(index % side_, index / side_, *polygons);
    }

    bool rasterise(int index, rcCompactHeightfield& ground) {
        const int cells = tile_cells_ + 2 * border_;
        const float x = (index % side_ * tile_cells_ - border_) * CELL;
        const float z = (index / side_ * tile_cells_ - border_) * CELL;
        const float low[3] = {x, -CELL, z}, high[3] = {x + cells * CELL, 2, z + cells * CELL};
        const float floor[12] = {0, 0, 0, 0, 0, size_, size_, 0, size_, size_, 0, 0};
        const int triangles[6] = {0, 1, 2, 0, 2, 3};
        const unsigned char areas[2] = {RC_WALKABLE_AREA, RC_WALKABLE_AREA};
        Owned<rcHeightfield> field(rcAllocHeightfield(), rcFreeHeightField);
        if (!rcCreateHeightfield(&context_, *field, cells, cells, low, high, CELL, CELL) ||
            !rcRasterizeTriangles(&context_, floor, 4, triangles, areas, 2, *field) ||
            !rcBuildCompactHeightfield(&context_, HEADROOM, 1, *field, ground))
            return false;
        for (int each : patches_in_[index])
            if (const Patch& patch = patches_[each]; patch.lying)  // The marking takes concave polygons too.
                rcMarkConvexPolyArea(&context_, patch.corners.data(), patch.corners.size() / 3, -1, 2, patch.area,
                                     ground);
        for (int building : buildings_in_[index])
            if (standing_[building])
                rcMarkConvexPolyArea(&context_, footprints_[building].data(), 4, -1, 2, RC_NULL_AREA, ground);
        return !erosion_ || rcErodeWalkableArea(&context_, erosion_, ground);
    }

    bool partition(rcCompactHeightfield& ground) {
        constexpr int merge_area = 400;  // in cells, as in Recast's demo
        if (!watershed_) return rcBuildRegionsMonotone(&context_, ground, border_, 0, merge_area);
        return rcBuildDistanceField(&context_, ground) && rcBuildRegions(&context_, ground, border_, 0, merge_area);
    }

    bool replace_tile(int x, int z, rcPolyMesh& polygons) {
        mesh_->removeTile(mesh_->getTileRefAt(x, z, 0), nullptr, nullptr);
        if (!polygons.npolys) return true;
        std::fill_n(polygons.flags, polygons.npolys, 1);
        dtNavMeshCreateParams params{};
        params.verts = polygons.verts;
        params.vertCount = polygons.nverts;
        params.polys = polygons.polys;
        params.polyAreas = polygons.areas;
        params.polyFlags = polygons.flags;
        params.polyCount = polygons.npolys;
        params.nvp = polygons.nvp;
        params.tileX = x;
        params.tileY = z;
        rcVcopy(params.bmin, polygons.bmin);
        rcVcopy(params.bmax, polygons.bmax);
        params.walkableHeight = HEADROOM * CELL;
        params.walkableRadius = erosion_ * CELL;
        params.walkableClimb = params.cs = params.ch = CELL;
        params.buildBvTree = true;
        unsigned char* data = nullptr;
        int size = 0;
        return dtCreateNavMeshData(&params, &data, &size) &&
               dtStatusSucceed(mesh_->addTile(data, size, DT_TILE_FREE_DATA, 0, nullptr));
    }

    const float size_;
    const int erosion_, border_, tile_cells_, side_;
    const bool watershed_, cpu_time_;
    std::vector<Footprint> footprints_;
    std::vector<bool> standing_;
    std::vector<std::vector<int>> buildings_in_, patches_in_;
    std::vector<Patch> patches_;
    std::vector<double> costs_;
    int points_ = 0;
    rcContext context_{false};
    Owned<dtNavMesh> mesh_{nullptr, dtFreeNavMesh};
    dtNavMeshQuery query_;
    dtQueryFilter filter_;
    dtPolyRef corridor_[MAX_PATH];
    float path_[3 * MAX_PATH];
};

}  // namespace

// Those that return a double give the seconds taken, or NaN if Recast failed.
extern "C" {

void* town_new(double size, const double* corners, int count, double radius, double tile, bool watershed,
               bool cpu_time) {
    return new Town(size, corners, count, radius, tile, watershed, cpu_time);
}

void town_free(void* town) { delete static_cast<Town*>(town); }

double town_build(void* handle) {
    Town& town = *static_cast<Town*>(handle);
    const double start = town.now();
    return town.build() ? town.now() - start : NAN;
}

double town_edit(void* handle, int building, bool standing) {
    Town& town = *static_cast<Town*>(handle);
    const double start = town.now();
    return town.edit(building, standing) ? town.now() - start : NAN;
}

void town_add_patch(void* town, const double* corners, int count, double cost) {
    static_cast<Town*>(town)->add_patch(corners, count, cost);
}

double town_edit_patch(void* handle, int patch, bool lying) {
    Town& town = *static_cast<Town*>(handle);
    const double start = town.now();
    return town.edit_patch(patch, lying) ? town.now() - start : NAN;
}

int town_last_path(void* town, double* points) { return static_cast<Town*>(town)->last_path(points); }

double town_find_paths(void* handle, const double* ends, int count, double* lengths) {
    Town& town = *static_cast<Town*>(handle);
    const double start = town.now();
    for (int query = 0; query < count; ++query) lengths[query] = town.find_path(ends + 4 * query);
    return town.now() - start;
}
}
