// The combination of `own` over all earlier work items of the group. The includer names a type
// Total and a function combine. `room` has 2 * GROUP places.
static inline Total group_scan(Total own, Total nothing, local Total *room, Total *whole) {
    int id = get_local_id(0), side = 0;
    room[id] = own;
    for (int reach = 1; reach < GROUP; reach *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id >= reach)
            own = combine(room[side + id - reach], own);
        side = GROUP - side;
        room[side + id] = own;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    *whole = room[side + GROUP - 1];
    return id > 0 ? room[side + id - 1] : nothing;
}
