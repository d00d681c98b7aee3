# Makes an overlay's namespace reach the FlowSchema's subjects.
namespace:
  - kind: FlowSchema
    path: spec/rules/subjects/serviceAccount/namespace
