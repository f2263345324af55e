"""Protobuf classes, declared apart from Wick's .proto files so as to check them."""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory  # type: ignore

# Each field is "NUMBER NAME TYPE", with * for a repeated one.
_MESSAGES = {
    "PushRequest": "1 series *Series",
    "Series": "1 labels *Pair, 2 samples *Raw",
    "Pair": "1 name string, 2 value string",
    "Raw": "1 raw_profile bytes",
    "SelectMergeProfileRequest": "1 profileTypeID string, 2 labelSelector string, 3 start int64, "
    "4 end int64, 5 maxNodes int64",
    "SelectMergeStacktracesRequest": "1 profileTypeID string, 2 labelSelector string, "
    "3 start int64, 4 end int64, 5 maxNodes int64, 6 format int32",
    "SelectMergeSpanProfileRequest": "1 profileTypeID string, 2 labelSelector string, "
    "3 spanSelector *string, 4 start int64, 5 end int64, 6 maxNodes int64, 7 format int32",
    "TreeReply": "2 tree bytes",
    "SelectSeriesRequest": "1 profileTypeID string, 2 labelSelector string, 3 start int64, "
    "4 end int64, 5 groupBy *string, 6 step double",
    "SelectSeriesReply": "1 series *Points",
    "Points": "1 labels *Pair, 2 points *Point",
    "Point": "1 value double, 2 timestamp int64",
    "SeriesRequest": "1 matchers *string, 2 labelNames *string, 3 start int64, 4 end int64",
    "SeriesReply": "2 labelsSet *LabelSet",
    "LabelSet": "1 labels *Pair",
    "Profile": "1 sample_type *ValueType, 2 sample *Sample, 3 mapping *Mapping, "
    "4 location *Location, 5 function *Function, 6 string_table *bytes, 9 time_nanos int64, "
    "10 duration_nanos int64, 11 period_type ValueType, 12 period int64",
    "ValueType": "1 type int64, 2 unit int64",
    "Sample": "1 location_id *uint64, 2 value *int64, 3 label *Label, 9001 timing *int64",
    "Label": "1 key int64, 2 str int64",
    "Mapping": "1 id uint64, 5 filename int64, 6 build_id int64",
    "Location": "1 id uint64, 2 mapping_id uint64, 4 line *Line",
    "Line": "1 function_id uint64, 2 line int64, 3 column int64",
    "Function": "1 id uint64, 2 name int64, 4 filename int64, 5 start_line int64",
}


def declare(messages: dict[str, str]) -> dict[str, Any]:
    field_proto = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="wire.proto", package="wire", syntax="proto3")
    for message_name, fields in messages.items():
        message = file.message_type.add(name=message_name)
        for number, name, kind in (each.split() for each in fields.split(",")):
            field = message.field.add(name=name, number=int(number))
            field.label = field_proto.LABEL_REPEATED if "*" in kind else field_proto.LABEL_OPTIONAL
            kind = kind.lstrip("*")
            if kind in messages:
                field.type, field.type_name = field_proto.TYPE_MESSAGE, f".wire.{kind}"
            else:
                field.type = getattr(field_proto, f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    factory = message_factory.MessageFactory(pool)
    return {n: factory.GetPrototype(pool.FindMessageTypeByName(f"wire.{n}")) for n in messages}


CLASSES = declare(_MESSAGES)
PushRequest, Profile = CLASSES["PushRequest"], CLASSES["Profile"]
